import os
import subprocess
import sys

import psutil
import pytest

from proximap.runtime.machine import usable_cores, usable_memory

UNLIMITED_IN_V1 = 2**63 - 4096


def machine(root, memberships, files):
    tree = {f"sys/fs/cgroup/{name}": limit for name, limit in files.items()}
    for name, content in (tree | ({"proc/self/cgroup": memberships} if memberships else {})).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(f"{content}\n")
    return root


@pytest.mark.parametrize(
    ("memberships", "files", "expected"),
    [
        ("0::/", {"memory.max": 5000}, 5000),
        ("0::/", {"memory.max": "max"}, None),
        ("0::/system/app", {"system/memory.max": 3000, "system/app/memory.max": "max"}, 3000),
        ("0::/system/app", {"system/memory.max": 3000, "system/app/memory.max": 2000}, 2000),
        ("4:memory:/docker/abc\n1:cpu:/\n0::/", {"memory/memory.limit_in_bytes": 4000}, 4000),
        ("4:memory:/app", {"memory/app/memory.limit_in_bytes": 1000}, 1000),
        ("4:memory:/", {"memory/memory.limit_in_bytes": UNLIMITED_IN_V1}, None),
        (None, {}, None),
    ],
)
def test_memory_is_the_lowest_limit_above_the_process(tmp_path, memberships, files, expected):
    assert usable_memory(machine(tmp_path, memberships, files)) == (expected or psutil.virtual_memory().total)


@pytest.mark.parametrize(
    ("memberships", "files", "expected"),
    [
        ("0::/", {"cpu.max": "150000 100000"}, 2),
        ("0::/", {"cpu.max": "max 100000"}, 16),
        ("0::/", {"cpu.max": "6400000 100000"}, 16),
        ("0::/pod/app", {"pod/cpu.max": "10000 100000", "pod/app/cpu.max": "max 100000"}, 1),
        ("3:cpu,cpuacct:/docker/abc", {"cpu/cpu.cfs_quota_us": 150000, "cpu/cpu.cfs_period_us": 50000}, 3),
        ("3:cpu,cpuacct:/", {"cpu/cpu.cfs_quota_us": -1, "cpu/cpu.cfs_period_us": 100000}, 16),
        (None, {}, 16),
    ],
)
def test_cores_follow_the_lowest_quota_above_the_process(tmp_path, monkeypatch, memberships, files, expected):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(16), raising=False)
    assert usable_cores(machine(tmp_path, memberships, files)) == expected


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="Only Linux ties a process to cores.")
def test_cores_follow_the_affinity():
    program = (
        "import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]);"
        "from proximap.runtime.machine import usable_cores; print(usable_cores())"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "1\n"

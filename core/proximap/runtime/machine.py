"""What this process may use of the machine, which in a container is less than the machine has."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

ROOT = Path("/")


@cache
def usable_cores(root: Path = ROOT) -> int:
    """Count the cores that the process's affinity and its CPU quota allow. `root` holds /proc and /sys."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    quotas = _limits(root, "cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"], "cpu.max")
    return min([allowed, *(math.ceil(quota / period) for quota, period in quotas if quota > 0)])


def usable_memory(root: Path = ROOT) -> int:
    """Return the bytes of physical memory, or a control group's limit if that is lower."""
    physical = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    limits = _limits(root, "memory", ["memory.limit_in_bytes"], "memory.max")
    return min([physical, *(limit for (limit,) in limits)])


def _limits(root: Path, controller: str, v1_files: list[str], v2_file: str) -> Iterator[list[int]]:
    """Yield the numbers in the limit files of the process's control group, and of each group above it."""
    memberships = root / "proc/self/cgroup"
    for line in memberships.read_text().splitlines() if memberships.exists() else []:
        _, controllers, group = line.split(":", 2)
        if controllers and controller not in controllers.split(","):
            continue
        mount, names = (controller, v1_files) if controllers else ("", [v2_file])  # Version 2 names none.
        own = Path(group.lstrip("/"))
        for folder in (root / "sys/fs/cgroup" / mount / each for each in (own, *own.parents)):
            # A container sees only part of the tree, and a group without a limit says "max".
            with suppress(OSError, ValueError):
                yield [int(word) for name in names for word in (folder / name).read_text().split()]

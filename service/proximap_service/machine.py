"""What this process may use of the machine, which in a container is less than the machine has."""

import os
from pathlib import Path


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if quota := _control_group_limit("cpu.max"):
        cores = min(cores, max(1, quota[0] // quota[1]))
    return cores


def usable_memory() -> int:
    physical = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return min([physical, *_control_group_limit("memory.max")])


def _control_group_limit(name: str) -> list[int]:
    try:
        return [int(word) for word in Path("/sys/fs/cgroup", name).read_text().split()]
    except (OSError, ValueError):  # No control group, or the word "max".
        return []

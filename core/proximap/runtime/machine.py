"""What this process may use of the machine, which in a container is less than the machine has."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

import joblib
import psutil

# For each controller in /proc/self/cgroup, its folder and the file with its limit. Version 2 names none.
MEMORY_FILES = {"": ("", "memory.max"), "memory": ("memory", "memory.limit_in_bytes")}


@cache
def usable_cores() -> int:
    """The cores that the process's affinity and its container's CPU quota allow."""
    return int(joblib.cpu_count())


def usable_memory(root: Path = Path("/")) -> int:
    """The bytes of physical memory, or a control group's lower limit. `root` holds /proc and /sys."""
    return min([psutil.virtual_memory().total, *_memory_limits(root)])


def _memory_limits(root: Path) -> Iterator[int]:
    """Those of the process's group and of each group above it. psutil and joblib do not read them."""
    memberships = root / "proc/self/cgroup"
    for line in memberships.read_text().splitlines() if memberships.exists() else []:
        _, controller, group = line.split(":", 2)
        if controller in MEMORY_FILES:
            mount, name = MEMORY_FILES[controller]
            own = Path(group.lstrip("/"))
            for folder in (own, *own.parents):
                # A container sees only part of the tree, and a group without a limit says "max".
                with suppress(OSError, ValueError):
                    yield int((root / "sys/fs/cgroup" / mount / folder / name).read_text())

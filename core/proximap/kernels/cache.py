"""The folder in which numba keeps the compiled kernels."""

import hashlib
import os
import shutil
import stat
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

import numba

from proximap.options import MAX_DIMENSIONS

SOURCES = Path(__file__).parent


@cache
def folder() -> Path | None:
    """Return the first writable folder among the usual cache locations, or None.

    numba refuses a read-only cache even to read it, so the kernels of a container image are copied over.
    """
    installed = Path(numba.config.CACHE_DIR or SOURCES / "__pycache__") / _name()
    if _is_writable(installed):
        return installed
    for root in _own_folders():
        with suppress(OSError):
            if _is_private(root) and _is_writable(own := root / _name()):
                _copy_missing(installed, own)
                return own
    return None


def _name() -> str:
    """Name a folder after all the kernels' sources, since numba notices no change in a callee's file."""
    digest = hashlib.sha256(b"".join(map(Path.read_bytes, sorted(SOURCES.glob("*.py")))))
    digest.update(f"{MAX_DIMENSIONS} {numba.__version__} {sys.version_info[:2]}".encode())
    return f"proximap-{digest.hexdigest()[:12]}"


def _own_folders() -> Iterator[Path]:
    yield Path(os.environ.get("XDG_CACHE_HOME") or Path("~/.cache").expanduser(), "proximap-kernels")
    yield Path(tempfile.gettempdir(), f"proximap-kernels-{os.getuid()}")


def _is_writable(path: Path) -> bool:
    try:
        path.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path).close()
    except OSError:
        return False
    return True


def _is_private(path: Path) -> bool:
    """Make a folder, and say whether only this user can write to it. Loading a kernel runs its code."""
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    found = path.lstat()
    return found.st_uid == os.getuid() and not found.st_mode & (stat.S_IWGRP | stat.S_IWOTH)


def _copy_missing(source: Path, target: Path) -> None:
    """Copy the cached kernels that `target` lacks.

    Each file is copied atomically, as another process may be loading it. An index is copied after its data.
    """
    for path in sorted(source.rglob("*.nb[ci]")):
        if not (copy := target / path.relative_to(source)).exists():
            copy.parent.mkdir(exist_ok=True)
            shutil.copyfile(path, partial := copy.with_suffix(f".{os.getpid()}"))
            partial.replace(copy)

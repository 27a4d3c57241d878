"""Copies of the source, for tests that change it."""

import shutil
from pathlib import Path

import proximap.kernels


def copy_of(package, folder):
    """Copy a package into a folder. The kernels stay in place, since numba caches them by their path."""
    copy = shutil.copytree(Path(package.__file__).parent, folder / package.__name__, ignore=_in_kernels)
    if package is proximap:
        (copy / "kernels" / "__init__.py").write_text(f"__path__ = {proximap.kernels.__path__!r}\n")
    return copy


def _in_kernels(folder, names):
    return names if Path(folder).name == "kernels" else []

"""Stored arrays: `.npy` files that never change, and are mapped instead of read."""

import io
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from proximap_service.jobs.folder import durable, sync

LAYOUT = ("data", "shape", "strides", "typestr")


def read_array(folder: Path, name: str) -> NDArray[Any]:
    return np.asarray(np.load(folder / f"{name}.npy", mmap_mode="c", allow_pickle=False))


def write_array(folder: Path, name: str, array: NDArray[Any]) -> None:
    """Store an array durably as `name`.npy in `folder`.

    An array that is already mapped from such a file, as an upload is, becomes a hard link to that file. So a
    mapped array must not have been written to.
    """
    array, path = np.asarray(array, order="C"), folder / f"{name}.npy"
    npy.write_array_header_1_0(header := io.BytesIO(), npy.header_data_from_array_1_0(array))
    if (source := file_of(array)) and _link(source, header.getvalue(), path):
        sync(path)
        return
    with durable(path) as file:  # Not `np.save`, whose error for a full disk has no errno.
        file.writelines([header.getvalue(), array.data])


def file_of(array: NDArray[Any]) -> Path | None:
    """Return the file from which the array is mapped; None if unmapped, or only a part or another view."""
    base: Any = array
    while base is not None and not isinstance(base, np.memmap):
        base = getattr(base, "base", None)
    if base is None or not base.filename:
        return None
    is_whole = all(base.__array_interface__[key] == array.__array_interface__[key] for key in LAYOUT)
    return Path(base.filename) if is_whole else None


def _link(source: Path, header: bytes, path: Path) -> bool:
    """Hard-link `source` as `path` if it starts with `header`, and return whether that worked.

    It fails for another header, a file that was deleted, or a file system without hard links.
    """
    with suppress(OSError), source.open("rb") as file:
        if file.read(len(header)) == header:
            os.link(source, path)
            return True
    return False

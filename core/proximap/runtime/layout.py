"""Arrays in the forms that the kernels are compiled for. Any other form would compile them again."""

import ctypes
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from proximap.arrays import Floats, Reals

CACHE_LINE = 64
PADDING = 16  # The most lanes that a vector has.
APART = 64  # The most numbers that an unrolled loop over vectors takes at once.


def padded(count: int) -> int:
    return -(-count // PADDING) * PADDING


def aligned_empty(shape: tuple[int, ...], dtype: DTypeLike, allocate: Callable[..., Any] = np.empty) -> Reals:
    """Allocate an array that starts on a cache line, so that no vector straddles two."""
    room = allocate(math.prod(shape) * np.dtype(dtype).itemsize + CACHE_LINE, np.uint8)
    return np.ndarray(shape, dtype, room, -ctypes.addressof(ctypes.c_char.from_buffer(room)) % CACHE_LINE)


def apart_empty(shape: tuple[int, ...]) -> Floats:
    """Allocate an array with unused space before it, for a loop that stores into it while it sums.

    LLVM runs such a loop without vectors if it reads within `APART` numbers before what it writes. The sum
    is then rounded otherwise, so a result's last digits would depend on where the arrays happened to lie.
    """
    return np.empty(APART + math.prod(shape))[APART:].reshape(shape)


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> Reals:
    return aligned_empty(shape, dtype, np.zeros)


def aligned_copy(array: Reals, dtype: np.dtype[Any] | None = None) -> Reals:
    copy = aligned_empty(array.shape, array.dtype if dtype is None else dtype)
    copy[...] = array
    return copy


def by_axis(coordinates: Reals, dtype: DTypeLike = np.float64) -> Reals:
    """Copy an (objects, axes) array into the kernels' layout, (axes, padded objects)."""
    points = aligned_zeros((coordinates.shape[1], padded(len(coordinates))), dtype)
    points[:, : len(coordinates)] = coordinates.T
    return points


def by_object(points: Reals, size: int) -> Floats:
    """Copy the kernels' (axes, padded objects) array into a float64 (objects, axes) array."""
    return np.array(points[:, :size].T, np.float64, order="C")


def frozen(array: Any) -> Reals:
    """Return a read-only view, so that one compiled form also serves a caller's read-only memory map."""
    view = np.asarray(array).view()
    view.flags.writeable = False
    return view

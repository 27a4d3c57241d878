"""Arrays in the forms that the kernels are compiled for. Any other form would compile them again."""

import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from proximap.arrays import Floats, Reals
from proximap.kernels.lanes import BYTES

PADDING = 16  # The lanes of the narrowest type.


def padded(count: int) -> int:
    return -(-count // PADDING) * PADDING


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> Reals:
    """Zeros that start on a cache line, so that no vector straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    room = np.zeros(size + BYTES, np.uint8)
    skip = -room.__array_interface__["data"][0] % BYTES
    return room[skip : skip + size].view(dtype).reshape(shape)


def aligned_copy(array: Reals) -> Reals:
    copy = aligned_zeros(array.shape, array.dtype)
    copy[...] = array
    return copy


def by_axis(coordinates: Reals, dtype: DTypeLike = np.float64) -> Reals:
    """(objects, axes) as the kernels' (axes, padded objects)."""
    points = aligned_zeros((coordinates.shape[1], padded(len(coordinates))), dtype)
    points[:, : len(coordinates)] = coordinates.T
    return points


def by_object(points: Reals, size: int) -> Floats:
    return np.array(points[:, :size].T, np.float64, order="C")


def frozen(array: Any) -> Reals:
    """A read-only view, as a caller's memory map may be."""
    view = np.asarray(array).view()
    view.flags.writeable = False
    return view

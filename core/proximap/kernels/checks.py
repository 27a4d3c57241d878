"""Passes that check, complete or compute a square matrix. They work in tiles that fit the cache."""

import numpy as np

from proximap.arrays import Floats, Integers
from proximap.kernels.compiler import kernel
from proximap.kernels.lanes import (
    NO_HOLE,
    least,
    load,
    load_some,
    most,
    peak,
    prefetch,
    root,
    splat,
    store,
    total,
    where_known,
    width,
)

TILE = 32


@kernel
def survey_rows(values: Floats, first: int, last: int, mirror: Floats) -> tuple[float, ...]:
    """Return a `Survey`'s extremes and counts for the pairs of a range of rows.

    `mirror` is scratch space for one tile.
    """
    zero, one, size = splat(values, 0), splat(values, 1), len(values)
    low = high = lower_size = upper_size = gap = lower_known = upper_known = both_known = zero
    for top in range(first, last, TILE):
        bottom = min(top + TILE, last)
        for left in range(0, bottom, TILE):
            right = min(left + TILE, bottom)
            for j in range(left, right):
                row = values[j, top:bottom]
                for at in range(0, TILE + width(values), width(values)):  # The next tile of both triangles.
                    prefetch(values, (j + TILE) * size + top + at)
                    prefetch(values, (top + j - left) * size + left + TILE + at)
                for i in range(len(row)):
                    mirror[np.uint64(i), np.uint64(j - left)] = row[np.uint64(i)]
            for i in range(top, bottom):
                for j in range(left, min(right, i), width(values)):
                    lower = load_some(values, i * size + j, i - j, NO_HOLE)
                    upper = load_some(mirror, (i - top) * TILE + j - left, i - j, NO_HOLE)
                    low, high = least(least(low, lower), upper), most(most(high, lower), upper)
                    lower_size = most(lower_size, most(lower, zero - lower))
                    upper_size = most(upper_size, most(upper, zero - upper))
                    gap = most(gap, most(lower - upper, upper - lower))
                    lower_known += where_known(lower, one)
                    upper_known += where_known(upper, one)
                    both_known += where_known(lower, where_known(upper, one))
    extremes = -peak(zero - low), peak(high), peak(lower_size), peak(upper_size), peak(gap)
    return (*extremes, total(lower_known), total(upper_known), total(both_known))


@kernel
def average_rows(values: Floats, lower: bool, upper: bool, first: int, last: int, out: Floats) -> None:
    """Write a range of rows of a symmetric matrix: the mean of the chosen triangles' known values."""
    for corner in range(0, last, TILE):
        for i in range(max(first, corner), last):
            for j in range(corner, min(corner + TILE, i)):
                a, b = values[i, j] if lower else np.nan, values[j, i] if upper else np.nan
                out[i, j] = out[j, i] = b if np.isnan(a) else a if np.isnan(b) else a + (b - a) / 2


@kernel
def spread_rows(flat: Floats, starts: Integers, upper: bool, first: int, last: int, out: Floats) -> None:
    """Unpack a range of rows of a flat triangle into both halves of `out`.

    Row i of the triangle holds column j at starts[i] + j.
    """
    for corner in range(0, last, TILE):
        for i in range(max(first, corner), last):
            for j in range(corner, min(corner + TILE, i)):
                out[i, j] = out[j, i] = flat[starts[j] + i] if upper else flat[starts[i] + j]


@kernel
def euclidean_rows(rows: Floats, columns: Floats, out: Floats) -> None:
    """Write the Euclidean distances from each of `rows` to each of `columns` into `out`.

    `columns` is (features, padded objects), and `out` is padded likewise.
    """
    stride, lanes = columns.shape[1], width(columns)
    for offset in range(0, stride, 2 * lanes):
        for i in range(len(rows)):
            left = right = splat(columns, 0)
            for feature in range(len(columns)):
                here, at = splat(columns, rows[i, feature]), feature * stride + offset
                left_gap, right_gap = here - load(columns, at), here - load(columns, at + lanes)
                left += left_gap * left_gap
                right += right_gap * right_gap
            store(out, i * stride + offset, root(left))
            store(out, i * stride + offset + lanes, root(right))

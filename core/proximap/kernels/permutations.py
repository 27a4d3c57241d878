"""The sums that permutation tests repeat for each order of the objects."""

import numpy as np

from proximap.arrays import Floats, Integers
from proximap.kernels.compiler import inlined, kernel
from proximap.kernels.generator import draw
from proximap.kernels.lanes import NO_HOLE, Lanes, load, load_some, splat, store, where_equal, where_known

LANES = 8
TILE = 2 * LANES  # Permutations that are summed together.
ROWS, COLUMNS = 4, 256  # Of a block of squared dissimilarities. A tile's sums over its rows fit in registers.


@kernel
def shuffle(members: Integers, firsts: Integers, seed: int, orders: Integers) -> None:
    """Fill each row of `orders` with a random permutation within strata (Fisher and Yates, inside out).

    `members` are the objects, stratum by stratum, and `firsts` is where the stratum of each of them starts.
    """
    state = np.uint64(seed)
    for row in range(len(orders)):
        for place in range(len(members)):
            state, offset = draw(state, place - firsts[place] + 1)
            own, other = np.uint64(members[place]), np.uint64(members[np.uint64(firsts[place] + offset)])
            orders[row, own] = orders[row, other]
            orders[row, other] = own


@kernel
def sum_between_groups(
    columns: Floats, groups: Integers, weights: Floats, orders: Integers, sums: Floats, out: Floats
) -> None:
    """For each order of `groups` and each column, Σ weight · (a group's sum)². `sums` is zeroed room."""
    for row in range(len(orders)):
        for place in range(len(groups)):
            group = np.uint64(groups[np.uint64(orders[row, place])])
            for column in range(columns.shape[1]):
                sums[group, column] += columns[place, column]
        for category in range(len(weights)):
            for column in range(columns.shape[1]):
                out[row, column] += weights[category] * sums[category, column] ** 2
                sums[category, column] = 0


@kernel
def sum_squares(values: Floats, unit: float, groups: Integers, first: int, last: int, out: Floats) -> None:
    """For some rows, Σδ² to all objects and to those of the same group. Those of group −1 do not count."""
    for i in range(first, last):
        overall = within = 0.0
        for j in range(len(groups)):
            square = (values[i, j] * unit) ** 2
            square = square if (i != j) & (groups[j] >= 0) else 0.0
            overall += square
            within += square if groups[i] == groups[j] else 0.0
        out[0, i], out[1, i] = overall, within


@inlined
def _added(sums: Lanes, square: Lanes, own: Lanes, partner: Lanes, if_equal: bool) -> Lanes:
    return where_equal(own, partner, sums + square, sums) if if_equal else sums + square * partner


@inlined
def _add_block(
    squares: Floats, count: int, codes: Floats, top: int, left: int, if_equal: bool
) -> tuple[Lanes, Lanes]:
    """One tile's sums over a block. `top` and `left` are where its rows and columns start in `codes`."""
    a0, a1, b0, b1 = load(codes, top), load(codes, top + 8), load(codes, top + 16), load(codes, top + 24)
    c0, c1, d0, d1 = (
        load(codes, top + 32),
        load(codes, top + 40),
        load(codes, top + 48),
        load(codes, top + 56),
    )
    sa0 = sa1 = sb0 = sb1 = sc0 = sc1 = sd0 = sd1 = splat(codes, 0)
    for column in range(count):
        low, high = load(codes, left + column * TILE), load(codes, left + column * TILE + LANES)
        a, b = splat(codes, squares[0, column]), splat(codes, squares[1, column])
        c, d = splat(codes, squares[2, column]), splat(codes, squares[3, column])
        sa0, sa1 = _added(sa0, a, a0, low, if_equal), _added(sa1, a, a1, high, if_equal)
        sb0, sb1 = _added(sb0, b, b0, low, if_equal), _added(sb1, b, b1, high, if_equal)
        sc0, sc1 = _added(sc0, c, c0, low, if_equal), _added(sc1, c, c1, high, if_equal)
        sd0, sd1 = _added(sd0, d, d0, low, if_equal), _added(sd1, d, d1, high, if_equal)
    return a0 * sa0 + b0 * sb0 + c0 * sc0 + d0 * sd0, a1 * sa1 + b1 * sb1 + c1 * sc1 + d1 * sd1


@kernel
def sum_pairs(
    values: Floats, unit: float, codes: Floats, if_equal: bool, first: int, last: int, squares: Floats, out: Floats
) -> None:
    """For each permutation of the codes c, add Σ δ²·cᵢ·cⱼ to `out`, or Σ δ²·cᵢ where cᵢ = cⱼ.

    The sum is over known pairs with j < i and j from `first` to `last`. `codes` is (tiles, objects, TILE),
    with the objects padded by zeros to a multiple of ROWS. `squares` is room for a block.
    """
    size, stride = values.shape
    for left in range(first, last, COLUMNS):
        for top in range(left, size, ROWS):
            count = min(COLUMNS, last - left, top + ROWS - left)
            for i in range(top, top + ROWS):
                end = i if i < size else 0
                for j in range(left, left + count, LANES):
                    scaled = load_some(values, i * stride + j, end - j, NO_HOLE) * splat(values, unit)
                    store(squares, (i - top) * COLUMNS + j - left, where_known(scaled, scaled * scaled))
            for tile in range(len(codes)):
                start = tile * codes.shape[1]
                low, high = _add_block(
                    squares, count, codes, (start + top) * TILE, (start + left) * TILE, if_equal
                )
                store(out, tile * TILE, load(out, tile * TILE) + low)
                store(out, tile * TILE + LANES, load(out, tile * TILE + LANES) + high)

"""The sums that permutation tests repeat for each order of the objects."""

import numpy as np

from proximap.arrays import Ends, Floats, Integers, Reals
from proximap.kernels.compiler import inlined, kernel
from proximap.kernels.generator import draw
from proximap.kernels.lanes import BYTES, Lanes, load, load_some, splat, store, where_equal, where_known

LANES = BYTES // 8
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
    """Add Σ weight · (a group's sum)² to `out`, for each permutation of `groups` and each column.

    `sums` is zeroed scratch space.
    """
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
    """Write Σδ² to all objects, and to those of the same group, for a range of rows.

    Objects of group −1 do not count.
    """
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
def _add_row(out: Floats, row: int, low: Lanes, high: Lanes) -> None:
    store(out, row * TILE, load(out, row * TILE) + low)
    store(out, row * TILE + LANES, load(out, row * TILE + LANES) + high)


@inlined
def _add_block(
    squares: Floats, count: int, codes: Floats, top: int, left: int, if_equal: bool, out: Floats, row: int
) -> None:
    """Add one tile of permutations' sums over a block of pairs to `out`.

    `top` and `left` are where the block's rows and columns start in `codes`.
    """
    second, third, fourth = top + TILE, top + 2 * TILE, top + 3 * TILE
    a0, b0, c0, d0 = load(codes, top), load(codes, second), load(codes, third), load(codes, fourth)
    a1, b1 = load(codes, top + LANES), load(codes, second + LANES)
    c1, d1 = load(codes, third + LANES), load(codes, fourth + LANES)
    sa0 = sa1 = sb0 = sb1 = sc0 = sc1 = sd0 = sd1 = splat(codes, 0)
    for column in range(count):
        low, high = load(codes, left + column * TILE), load(codes, left + column * TILE + LANES)
        a, b = splat(codes, squares[0, column]), splat(codes, squares[1, column])
        c, d = splat(codes, squares[2, column]), splat(codes, squares[3, column])
        sa0, sa1 = _added(sa0, a, a0, low, if_equal), _added(sa1, a, a1, high, if_equal)
        sb0, sb1 = _added(sb0, b, b0, low, if_equal), _added(sb1, b, b1, high, if_equal)
        sc0, sc1 = _added(sc0, c, c0, low, if_equal), _added(sc1, c, c1, high, if_equal)
        sd0, sd1 = _added(sd0, d, d0, low, if_equal), _added(sd1, d, d1, high, if_equal)
    _add_row(out, row, a0 * sa0, a1 * sa1)
    _add_row(out, row + 1, b0 * sb0, b1 * sb1)
    _add_row(out, row + 2, c0 * sc0, c1 * sc1)
    _add_row(out, row + 3, d0 * sd0, d1 * sd1)


@kernel
def sum_pairs(
    values: Floats,
    unit: float,
    codes: Floats,
    if_equal: bool,
    whole_rows: bool,
    columns: tuple[int, int],
    squares: Floats,
    out: Floats,
) -> None:
    """Add Σ δ²·cᵢ·cⱼ, or Σ δ²·cᵢ where cᵢ = cⱼ, to `out` for each object i and permutation of the codes c.

    The sum is over the known pairs in a range of `columns` j, and unless `whole_rows` only over j < i.
    `codes` is (tiles, objects, TILE), with the objects padded by zeros to a multiple of ROWS. So is `out` for
    whole rows; otherwise all objects share its ROWS rows. `squares` is room for a block.
    """
    size, stride = values.shape
    for left in range(columns[0], columns[1], COLUMNS):
        for top in range(0 if whole_rows else left, size, ROWS):
            count = min(COLUMNS, columns[1] - left, size if whole_rows else top + ROWS - left)
            for i in range(top, top + ROWS):
                end = 0 if i >= size else size if whole_rows else i
                for j in range(left, left + count, LANES):
                    scaled = load_some(values, i * stride + j, end - j, i - j) * splat(values, unit)
                    store(squares, (i - top) * COLUMNS + j - left, where_known(scaled, scaled * scaled))
            for tile in range(len(codes)):
                start, row = tile * codes.shape[1], tile * out.shape[1] + top * whole_rows
                _add_block(
                    squares, count, codes, (start + top) * TILE, (start + left) * TILE, if_equal, out, row
                )


@kernel
def sum_products(
    first: Reals, second: Reals, orders: Ends, inverses: Ends, rows: tuple[int, int], out: Floats
) -> None:
    """Add Σ first[i, j]·second[πi, πj] to `out` for each order π, over the j < i whose πi is in `rows`.

    A row of `second` is read at random, so it serves all orders while it is in the cache.
    """
    for row in range(*rows):
        partners = second[row]
        for turn in range(len(orders)):
            own, order, total = inverses[turn, row], orders[turn], 0.0
            values = first[own]
            for other in range(own):
                total += values[other] * partners[order[other]]
            out[turn] += total

"""A sweep of Geometric steps over a matrix, in which objects move in turn.

An object's gradient has two shares. The later objects have yet to move, so theirs is found along with the
stress of the map before the sweep. The earlier ones add theirs as they move. So an iteration meets each pair
twice, and threads can work on the objects ahead while one of them moves.
"""

from proximap.arrays import Floats, Integers
from proximap.kernels.compiler import kernel, routine
from proximap.kernels.forces import force, four_from, gaps_along, least_square, read_at
from proximap.kernels.lanes import (
    NO_HOLE,
    atomic_add,
    atomic_read,
    atomic_write,
    less_products,
    load,
    prefetch,
    splat,
    spread,
    store,
    total,
    width,
    yield_core,
)
from proximap.kernels.matrix import DONE, TAKEN, Matrix, row_of

STRIP = 128  # Consecutive objects that a thread takes. Their places and gradients stay in the fastest cache.


@routine
def _push(
    matrix: Matrix,
    points: Floats,
    gradient: Floats,
    rows: tuple[int, int],
    strip: tuple[int, int],
    below: bool,
) -> float:
    """Add the forces from the objects of `rows` to the gradient of those of `strip`; return their stress.

    With `below`, only the pairs of the lower triangle count.
    """
    row, columns, stride = row_of(matrix, 0, 0, NO_HOLE, False), matrix.values.shape[1], points.shape[1]
    (first, last), (begin, end) = rows, strip
    stress = zero = splat(points, (0, 0, 0, 0))
    for a in range(first, last, 4):
        # Rows beyond the last stand where it does, and have no pairs.
        b, c, d = min(a + 1, last - 1), min(a + 2, last - 1), min(a + 3, last - 1)
        ends = (min(a, end), min(b, end), min(c, end), min(d, end)) if below else (end, end, end, end)
        ends = ends[0], ends[1] * (b > a), ends[2] * (c > b), ends[3] * (d > c)
        for offset in range(begin, end, width(points)):
            squares = least_square(zero)
            for axis in range(len(points)):
                at = axis * stride
                there = spread(points, (at + a, at + b, at + c, at + d))
                gaps = gaps_along(axis, load(points, four_from(at + offset, 0)), there)
                squares += gaps * gaps
            prefetch(matrix.values, four_from((a + 4) * columns + offset, columns))
            if matrix.weights.size:
                prefetch(matrix.weights, four_from((a + 4) * columns + offset, columns))
            left = ends[0] - offset, ends[1] - offset, ends[2] - offset, ends[3] - offset
            wanted, weight = read_at(row, four_from(a * columns + offset, columns), left, NO_HOLE)
            losses, factor = force(row, wanted, weight, squares, False)
            stress, factor = stress + losses, zero - factor
            for axis in range(len(points)):
                at = axis * stride
                there = spread(points, (at + a, at + b, at + c, at + d))
                gaps = gaps_along(axis, load(points, four_from(at + offset, 0)), there)
                store(gradient, at + offset, less_products(load(gradient, at + offset), factor, gaps))
    return float(total(stress))


@kernel
def sweep_strips(
    matrix: Matrix, points: Floats, gradient: Floats, step_sizes: Floats, stresses: Floats, board: Integers
) -> None:
    """Run one phase of a Geometric sweep, claiming strips of objects until none is left.

    Any number of threads may call this, with one new board.

    Without `step_sizes`, it finds each strip's stress, and adds the later objects' share to `gradient`.
    With them, it moves `points` and uses up that `gradient`.
    """
    size, lanes, moves = matrix.size, width(points), len(step_sizes) > 0
    while True:
        begin = STRIP * atomic_add(board, TAKEN, 1)
        if begin >= size:
            return
        end = min(begin + STRIP, size)
        if not moves:
            stresses[begin // STRIP] = _push(matrix, points, gradient, (begin, size), (begin, end), not moves)
            continue
        met = 0
        while met < begin:
            moved = atomic_read(board, DONE)
            if moved == met:
                yield_core()
            _push(matrix, points, gradient, (met, moved), (begin, end), not moves)
            met = moved
        for i in range(begin, end):
            for axis in range(len(points)):
                points[axis, i] -= gradient[axis, i] * step_sizes[i]
            # Its neighbours in one vector need its push at once. For the rest, four objects push together.
            own = i - i % lanes
            _push(matrix, points, gradient, (i, i + 1), (own, min(own + lanes, end)), not moves)
            if i % 4 == 3:
                _push(matrix, points, gradient, (i - 3, i + 1), (own + lanes, end), not moves)
        atomic_write(board, DONE, end)

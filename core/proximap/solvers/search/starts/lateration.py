"""A start that is built object by object, each placed against those before it (Eren et al., 2004).

Where only near pairs are known, a descent cannot tell a flat map from a folded one until it is trapped.
Here the objects whose side is least in doubt go first, so a fold seldom begins.
"""

import numpy as np

from proximap.arrays import Floats, Integers
from proximap.constraints.fixed import Fixed
from proximap.kernels.visits import Neighbours, Visit
from proximap.pairs.graph import entries_of, scatters_of
from proximap.pairs.listed import Listed
from proximap.runtime.layout import by_axis, frozen
from proximap.runtime.run import Run
from proximap.solvers import placement
from proximap.solvers.descent import descend
from proximap.solvers.lbfgs import Goal
from proximap.solvers.outcome import Outcome
from proximap.solvers.search.bracing import STEPS, Braces
from proximap.solvers.search.state import Random, Search

PLACE = Visit(settles=True, restarts=6, patience=60, tolerance=1e-9)
ADJUST = Visit(settles=True, restarts=1, patience=20, tolerance=1e-6)
GROWTH = 1.3  # The placed part descends as a whole whenever it has grown by this factor.


def start(weight: float, search: Search, random: Random) -> list[Outcome]:
    """Grow a map object by object, on the pairs and their braces of this weight, and settle it."""
    points = grown(search.shared(Braces).at(weight), search.options.dimensions, random, search.run)
    return [search.settle(Outcome(points), "lateration", random, STEPS)]


def grown(pairs: Listed, dimensions: int, random: Random, run: Run, fixed: Fixed | None = None) -> Floats:
    """Build a map by placing one object after another, beginning with any fixed ones.

    If time runs out, the rest stay at the origin.
    """
    whole, opposite = pairs.neighbours(), pairs.opposite_entries
    values = np.full(len(whole.values), np.nan)  # A pair counts for one object once the other is placed.
    visible = whole._replace(values=frozen(values))
    points = by_axis(np.zeros((pairs.size, dimensions)))
    placed, support = np.zeros(pairs.size, bool), np.zeros(pairs.size, np.int64)
    is_free = ~fixed.mask if fixed else np.ones(pairs.size, bool)

    def visit(objects: Integers, plan: Visit) -> None:
        placement.visit(
            visible, points, points, objects, random.integers(2**62, size=len(objects)), plan, run
        )

    def add(new: Integers) -> None:
        entries = entries_of(whole, new)
        placed[new], values[opposite[entries]] = True, whole.values[entries]
        partners, gained = np.unique(whole.partners[entries], return_counts=True)
        support[partners] += gained
        visit(partners[placed[partners] & is_free[partners]], ADJUST)

    if fixed:
        points[:, fixed.objects] = fixed.positions.T
        add(fixed.objects)
    count = int(placed.sum())
    next_descent = max(count * GROWTH, 8)
    while count < pairs.size and not run.out_of_time():
        waiting = np.flatnonzero(~placed & (support > 0))
        if len(waiting):
            new, guesses = _surest(whole, points, placed, waiting, support[waiting], random)
            points[:, new] = guesses.T
            visit(new, PLACE)
        else:
            some = random.choice(np.flatnonzero(~placed), 8)
            new = some[[whole.counts[some].argmax()]]
        add(new)
        count += len(new)
        if next_descent <= count < pairs.size:
            next_descent, part = count * GROWTH, pairs.taking(placed[pairs.first] & placed[pairs.second])
            points[:] = descend(part, Outcome(points), Goal(1e-3, 40), run, fixed).points
    return points


def _surest(
    pairs: Neighbours,
    points: Floats,
    placed: np.ndarray,
    waiting: Integers,
    support: Integers,
    random: Random,
) -> tuple[Integers, Floats]:
    """Choose the waiting objects whose placed partners are least flat, and guess their places."""
    dimensions = len(points)
    needed = min(dimensions + 1, support.max())
    waiting, support = waiting[support >= needed], support[support >= needed]
    entries = entries_of(pairs, waiting)
    entries = entries[placed[pairs.partners[entries]]]
    centres, positions, scatters = scatters_of(points[:, pairs.partners[entries]].T, support)
    widths = np.linalg.eigvalsh(scatters)[:, -max(needed - 1, 1)]
    order = np.lexsort((random.random(len(waiting)), -widths))
    # Two guessed objects may disagree on a side, so they go one at a time, unless very many are waiting.
    sure = np.count_nonzero(widths > widths.max() / 2) if needed > dimensions else 0
    chosen = order[: max(sure, len(waiting) // 50 + 1)]
    # Differences of the squared distances are linear in the position.
    excess = np.square(positions).sum(axis=1) - np.square(pairs.values[entries])
    moments = np.add.reduceat(positions * excess[:, None], np.cumsum(support) - support)[chosen, :, None] / 2
    ridges = 1e-10 * np.trace(scatters[chosen], axis1=1, axis2=2) + 1e-30
    offsets = np.linalg.solve(scatters[chosen] + ridges[:, None, None] * np.eye(dimensions), moments)
    return waiting[chosen], centres[chosen] + offsets[:, :, 0].clip(-1, 1)

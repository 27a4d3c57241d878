"""Leaving a minimum through extra dimensions, in which parts of a map can turn over or pass each other."""

import numpy as np

from proximap.arrays import Floats
from proximap.objectives.penalised import Penalised
from proximap.pairs.listed import Listed
from proximap.runtime.layout import aligned_copy, by_axis, by_object
from proximap.runtime.run import Run
from proximap.solvers.descent import descend
from proximap.solvers.lbfgs import Goal
from proximap.solvers.minima import Minima
from proximap.solvers.outcome import Outcome
from proximap.solvers.search.bracing import STEPS, Braces
from proximap.solvers.search.state import Random, Search

PENALTIES = (0.001, 0.01, 0.1, 1.0)
LIFTS = ((2, 0.7), (1, 2.0), (3, 1.0), (2, 0.3))  # Added axes, and their height.


def move(weight: float, search: Search, minima: Minima, turn: int, random: Random) -> list[Outcome]:
    """Lift the best map into extra dimensions, with braces of this weight, then flatten and settle it."""
    pairs, best = search.shared(Braces).at(weight), minima.distinct(1)[0]
    points = lifted(pairs, best.points, *LIFTS[turn % len(LIFTS)], random, search.run)
    return [search.settle(Outcome(points, starts=0), "lifting", random, STEPS)]


def lifted(pairs: Listed, points: Floats, axes: int, height: float, random: Random, run: Run) -> Floats:
    """Add `axes` random axes, `height` times the typical dissimilarity, and press them flat again."""
    added = random.normal(scale=height * pairs.spread, size=(pairs.size, axes))
    outcome = Outcome(by_axis(np.hstack([by_object(points, pairs.size), added])))
    for penalty in PENALTIES:
        pressed = Penalised(pairs, np.repeat([0.0, penalty], [len(points), axes]))
        outcome = descend(pressed, Outcome(outcome.points), Goal(1e-3, 100), run)
    return aligned_copy(outcome.points[: len(points)])

"""Leaving a minimum through extra dimensions, in which parts of a map can turn over or pass each other."""

import numpy as np

from proximap.arrays import Floats
from proximap.objectives.penalised import Penalised
from proximap.pairs.listed import Listed
from proximap.runtime.layout import aligned_copy, by_axis, by_object
from proximap.runtime.run import Run
from proximap.solvers import moves
from proximap.solvers.outcome import Outcome

PENALTIES = (0.001, 0.01, 0.1, 1.0)


def lifted(
    pairs: Listed, points: Floats, axes: int, height: float, random: np.random.Generator, run: Run
) -> Floats:
    """Add `axes` random axes, `height` times the typical dissimilarity, and press them flat again."""
    added = random.normal(scale=height * pairs.spread, size=(pairs.size, axes))
    outcome = Outcome(by_axis(np.hstack([by_object(points, pairs.size), added])))
    for penalty in PENALTIES:
        pressed = Penalised(pairs, np.repeat([0.0, penalty], [len(points), axes]))
        outcome = moves.descend(pressed, Outcome(outcome.points), run, 1e-3, 100, ("lifting", "lifting"))
    return aligned_copy(outcome.points[: len(points)])

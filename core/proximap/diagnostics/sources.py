"""Warnings about a map of several sources: `arbitrary_axes`, `undetermined` and `suspected_similarity`."""

from dataclasses import replace

import numpy as np
import scipy

from proximap.analyses.solved import Solved
from proximap.arrays import Floats
from proximap.constraints.fixed import free_coordinates
from proximap.diagnostics import rigidity
from proximap.errors import quoted
from proximap.inputs.tables import NAMED
from proximap.objectives.agreement import ENOUGH_PAIRS
from proximap.objectives.correlation import pearson
from proximap.objectives.transforms import TRANSFORMS
from proximap.objectives.views import Views
from proximap.pairs.listed import Listed
from proximap.results import Notice

LEVEL = 0.01  # The chance that noise passes for a difference between the sources.
ROUNDING = 1e-5  # In Stress-1. Smaller differences show only where the solver stopped.
SHORT = 0.01  # An axis shorter than this share of the first shows nothing, however it is turned.
# A source runs against the map if their correlation is below −AGAINST, and by so many standard errors.
AGAINST, ERRORS = 0.4, 3


def check_axes(solved: Solved) -> Notice | None:
    """Warn if the data does not fix the direction of the `indscal` axes.

    Two axes can be turned freely if all sources weigh them in one ratio (Harshman, 1972). So each axis and
    the one most like it get equal weights, and the rise in stress is set against a χ² bound on the noise. A
    spare axis that only repeats the others gets the warning too.
    """
    views, result = solved.solution.views, solved.result
    if not views or views.objective.differences != "indscal" or not result.converged:
        return None
    lengths = np.linalg.norm(result.coordinates, axis=0)
    if (shown := int(np.count_nonzero(lengths > SHORT * lengths[0]))) < 2:
        return None
    if (filled := np.linalg.matrix_rank(result.coordinates[:, :shown], rtol=SHORT)) < shown:
        return Notice(
            "arbitrary_axes",
            f"The map fills only {filled} of its dimensions. Its further axes repeat those, and share their "
            "weights in no particular way. Lower `dimensions`.",
        )
    weights = views.weights.diagonal(axis1=1, axis2=2)
    likeness = weights[:, :shown].T @ weights[:, :shown] - np.diag(np.full(shown, np.inf))
    stress = np.mean([fit.stress1**2 for fit in result.sources or ()])
    spare = max(
        views.objective.known
        - free_coordinates(solved.problem.size, solved.options.dimensions)
        - weights.size,
        1,
    )
    # Each further source has one ratio, and the solver chose the turn that suits the noise best.
    noise = stress / spare * scipy.special.chdtri(max(2 * len(weights) - 2, 1), LEVEL) + ROUNDING**2
    for axes in sorted({tuple(sorted(pair)) for pair in enumerate(likeness.argmax(axis=1).tolist())}):
        if _stress_with_equal(list(axes), views, solved) - stress <= noise:
            return Notice(
                "arbitrary_axes",
                f"The sources weigh axes {axes[0] + 1} and {axes[1] + 1} alike, as far as the noise lets one "
                "tell, so these could be turned with no loss of fit. Read the distances on the map, and not "
                "the direction of those axes or their weights.",
            )
    return None


def _stress_with_equal(axes: list[int], views: Views, solved: Solved) -> float:
    coordinates, weights = solved.result.coordinates, views.weights.copy()
    squares: Floats = np.average(
        weights[:, axes, axes] ** 2, axis=1, weights=coordinates[:, axes].var(axis=0)
    )
    weights[:, axes, axes] = np.sqrt(squares)[:, None]
    return float(np.mean(replace(views, weights=weights).stresses(coordinates, solved.run) ** 2))


def check_pairs(solved: Solved) -> Notice | None:
    """Warn if the pairs do not fix the common map, or a source's own pairs do not fix its weights."""
    sources, problem = solved.task.sources, solved.problem
    assert sources is not None
    columns, dimensions = sources.columns, min(solved.options.dimensions, problem.size - 1)
    own = dimensions * (dimensions + 1) // 2 if columns > 1 else columns * dimensions
    transform = TRANSFORMS[solved.options.transform]
    freedom = free_coordinates(solved.problem.size, solved.options.dimensions) + own * (
        len(sources.members) - 1
    )
    if sources.known < (needed := transform.pairs_needed(freedom) if transform else freedom):
        return Notice(
            "undetermined",
            f"The sources have {sources.known:,} pairs, and this model takes at least {needed:,}. Quite "
            "different maps fit as well. Add objects, lower `dimensions`, or choose a plainer `transform` or "
            "`differences`.",
        )
    if problem.pairs and problem.pairs.missing and (loose := rigidity.check_global_rigidity(solved)):
        return loose
    weak = [
        quoted(label)
        for label, member in zip(sources.labels, sources.members, strict=True)
        if member.known < own or (transform and columns and not np.ptp(member.values))
    ]
    if not weak:
        return None
    return Notice(
        "undetermined",
        f"The pairs of {len(weak):,} of the sources ({', '.join(weak[:NAMED])}) are too few, or all equal, "
        "so other weights would fit them as well. Do not read those weights, or leave these sources out.",
    )


def check_directions(solved: Solved) -> Notice | None:
    """Warn of sources whose values fall as the common map's distances rise, which no weights can fit."""
    sources, points = solved.task.sources, solved.result.coordinates
    assert sources is not None

    def is_reversed(pairs: Listed) -> bool:
        some = slice(None, None, pairs.known // ENOUGH_PAIRS + 1)
        distances = np.linalg.norm(points[pairs.first[some]] - points[pairs.second[some]], axis=1)
        correlation = pearson(pairs.values[some], distances, np.zeros(len(distances), np.int64)) or 0
        return correlation < -max(AGAINST, ERRORS / len(distances) ** 0.5)

    named = zip(sources.labels, sources.members, strict=True)
    if not (reversed_ones := [quoted(label) for label, member in named if is_reversed(member)]):
        return None
    return Notice(
        "suspected_similarity",
        f"The values of {len(reversed_ones):,} of the sources ({', '.join(reversed_ones[:NAMED])}) run "
        "against those of the others, and bend the map. If they used the scale the other way round, reverse "
        "their values. Otherwise leave them out.",
    )

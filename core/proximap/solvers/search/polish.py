"""The last descent of a search's best map, to the caller's tolerance."""

from proximap.objectives.base import Descendible
from proximap.pairs.base import PairSet
from proximap.pairs.dense import Dense
from proximap.pairs.graph import may_fold
from proximap.solvers.descent import descend
from proximap.solvers.lbfgs import Goal
from proximap.solvers.outcome import Outcome
from proximap.solvers.search import newton
from proximap.solvers.search.state import FINE, Search

EXACTING_UP_TO = 100  # Objects.
NEGLIGIBLE_FITTED = 1e-8  # A transform can go on bending for ever. vegan too stops at this Stress-1 of 1e-4.


def default_tolerance(size: int) -> float:
    return 1e-9 if size <= EXACTING_UP_TO else FINE


def polish(search: Search, best: Outcome) -> Outcome:
    """Take the best map down to the caller's tolerance, in float32 unless its rounding would show."""
    model, options = search.model, search.options
    goal = Goal(options.tolerance or 0.0, options.max_iterations or 0, "polish", "polish")
    if model.transformed:
        goal = goal._replace(negligible=NEGLIGIBLE_FITTED)

    def descend_on(objective: Descendible) -> Outcome:
        return descend(objective, best, goal, search.run, model.constraint)

    if not model.transformed and may_fold(model.pairs, options.dimensions):
        newton.straighten(search, best)
    is_rough = goal.tolerance >= FINE and not (model.transformed or model.constraint)
    if is_rough and (not options.weighting or _has_one_scale(model.pairs)):
        nearly_exact = newton.NEARLY_EXACT * search.norm
        if best.stress > nearly_exact and descend_on(search.pairs).stress > nearly_exact:
            return best
    return descend_on(model.objective)


def _has_one_scale(pairs: PairSet) -> bool:
    """Say whether a weighting's heaviest pairs are long enough for float32, as a graph's edges are."""
    return isinstance(pairs, Dense) and bool(pairs.falloff.power) and pairs.falloff.floor > 1e-3

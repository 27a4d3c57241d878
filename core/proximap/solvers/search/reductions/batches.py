"""The search in batches, whose maps are only near their minima, and under a coarse transform."""

from functools import partial

from proximap.arrays import Reals
from proximap.kernels.lanes import MAPS
from proximap.solvers.minima import Minima
from proximap.solvers.outcome import Outcome
from proximap.solvers.search.batch import AGAIN, DIVERSE, FRESH, HOT, MOST_PAIRS, SLOW, Batch, Schedule
from proximap.solvers.search.loop import explore
from proximap.solvers.search.state import ROUGH, Effort, Random, Recipe, Search

PARENTS = 3  # The best distinct maps, from which a later batch is made.
PRECISION = 2e-4  # Of a lane's stress.
# The minima within these shares of the lowest descend under the real objective, as far as the budget of
# minima times pairs allows.
CLOSE, CLOSE_FITTED, BUDGET = 0.003, 0.03, 5000
FEW = 48  # Objects.


def reduce(search: Search, recipe: Recipe | None = None, budget: int = BUDGET) -> Minima | None:
    """Return the best maps of the batches, ranked by their real stress."""
    if search.model.pairs.is_sparse and search.known > MOST_PAIRS:  # A sample would leave objects loose.
        return None
    found, is_fitted = (
        explore(search, recipe or (FOR_FEW if search.size <= FEW else FOR_MANY)),
        bool(search.model.transformed),
    )
    finalists = found.distinct(max(budget // search.known, 2), CLOSE_FITTED if is_fitted else CLOSE)
    finalists[0].rivals = found.best().rivals
    if len(finalists) > 1 or is_fitted:
        for outcome in finalists:
            search.descend(outcome, ROUGH / 10, "annealing")
    return search.minima(finalists, found.tried)


def _fresh(schedule: Schedule, search: Search, random: Random) -> list[Outcome]:
    """Anneal a batch of random starts."""
    return _outcomes(search, *search.shared(Batch).fresh(schedule, random), starts=1)


def _varied(schedule: Schedule, search: Search, minima: Minima, turn: int, random: Random) -> list[Outcome]:
    """Anneal a batch of variations on the best maps."""
    parents = [outcome.points for outcome in minima.distinct(PARENTS)]
    return _outcomes(search, *search.shared(Batch).varied(schedule, parents, random), starts=0)


def _outcomes(search: Search, maps: Reals, stresses: Reals, starts: int) -> list[Outcome]:
    """Return an outcome for each lane. Under a transform their stresses were shares of the norm."""
    stresses = stresses * search.norm if search.model.transformed else stresses
    return [
        Outcome(points.copy(), stress, starts=starts)
        for points, stress in zip(maps.T, stresses.tolist(), strict=True)
    ]


def _recipe(first: Schedule, effort: Effort, again: Schedule = AGAIN) -> Recipe:
    starts = partial(_fresh, first), partial(_fresh, SLOW)
    return Recipe((), starts, (partial(_varied, again),), effort, width=MAPS, precision=PRECISION)


# A few objects have few minima, and the lowest can be found. More have countless ones of nearly equal stress.
FOR_FEW = _recipe(DIVERSE, Effort((MAPS, 2 * MAPS), near=3e-4, majority=0.8, patience=(0, 5), gain=3e-4))
FOR_MANY = _recipe(FRESH, Effort((MAPS, 2 * MAPS), agreeing=4, near=3e-3, patience=(0, 1)))
# Sites with no species in common need only lie apart, which leaves many ways to arrange their groups.
FOR_TIES = _recipe(FRESH, FOR_MANY.effort._replace(patience=(4, 4), gain=3e-4, budget=2e6), HOT)
# Fewer `starts` than a batch has ask for a quick answer, as the replicates of a test do.
ONCE = FOR_MANY._replace(moves=())

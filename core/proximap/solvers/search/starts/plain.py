"""The starts that need nothing but the pairs: the classical map, a random one, and the caller's."""

from proximap.objectives.stress import evaluation_of
from proximap.runtime.layout import by_axis
from proximap.solvers.outcome import Outcome
from proximap.solvers.search.alternation import in_turns
from proximap.solvers.search.state import ROUGH, Random, Search
from proximap.solvers.starts import classical_start, jittered, random_start

LOOSELY = 1e-2  # The tolerance of a start's eigenvectors.
UNINFORMED = 0.4  # About the Stress-1 of a random map under a transform.
IN_TURNS_FROM = 160  # Objects.


def classical(search: Search, random: Random) -> list[Outcome]:
    """Descend from the classical map; or with init=random, from a random one.

    Annealing would erase a weak structure.
    """
    options, pairs = search.options, search.pairs
    if options.init != "classical":
        return scattered(search, random)
    start = classical_start(pairs, options.dimensions, search.run, LOOSELY, options.seed)
    outcome = search.descend(Outcome(jittered(start, pairs, options.seed)), ROUGH, "start", objective=pairs)
    return [search.descend(outcome, ROUGH, "start") if search.model.transformed else outcome]


def scattered(search: Search, random: Random) -> list[Outcome]:
    """Settle a random map."""
    start = search.model.aligned(random_start(search.pairs, search.options.dimensions, random))
    return [search.settle(Outcome(by_axis(start)), "start", random)]


def given(search: Search, random: Random) -> list[Outcome]:
    """Descend from the caller's map. If it says nothing of the data, it first gets a ratio fit."""
    model, pairs, initial = search.model, search.pairs, search.initial
    assert initial is not None
    outcome = Outcome(jittered(initial, model.pairs, search.options.seed))
    if model.transformed:
        if evaluation_of(model.transformed, initial * pairs.length, search.run).stress.stress1 >= UNINFORMED:
            search.descend(outcome, ROUGH, "start", objective=pairs)
        if search.size > IN_TURNS_FROM and not (pairs.is_sparse or model.constraint):
            in_turns(search, outcome, searches=False)
    return [search.descend(outcome, ROUGH, "start")]

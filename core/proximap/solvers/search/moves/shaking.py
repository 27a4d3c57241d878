"""Adding noise to the best map. It needs nothing of the problem, and so suits any constraint."""

from proximap.runtime.layout import by_axis, by_object
from proximap.solvers.minima import Minima
from proximap.solvers.outcome import Outcome
from proximap.solvers.search.state import FINE, Random, Search


def move(share: float, search: Search, minima: Minima, turn: int, random: Random) -> list[Outcome]:
    """Move every object by about this share of the map's size, and descend again."""
    best = by_object(minima.distinct(1)[0].points, search.size)
    shaken = best + share * best.std() * random.standard_normal(best.shape)
    return [search.descend(Outcome(by_axis(shaken), starts=0), FINE, "shaking")]

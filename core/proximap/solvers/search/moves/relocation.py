"""Moving the objects that lie in the wrong one of their own minima."""

from proximap.solvers.minima import Minima
from proximap.solvers.outcome import Outcome
from proximap.solvers.search.state import ROUGH, Random, Search


def move(search: Search, minima: Minima, turn: int, random: Random) -> list[Outcome]:
    """Let the best map's objects try other positions, with more trials after the first round."""
    best = minima.distinct(1)[0]
    best.starts, best.trace = 0, list(best.trace)
    if best.stop_reason != "tolerance":
        search.descend(best, ROUGH, "descent")
    return [search.relocate(best, 4 if turn else 2, ROUGH, random)]

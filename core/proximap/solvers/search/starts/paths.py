"""The classical map of the shortest paths, unfolded.

It is the best start where corridors close into loops.
"""

from proximap.runtime.layout import by_axis
from proximap.solvers.outcome import Outcome
from proximap.solvers.search.bracing import STEPS, Braces
from proximap.solvers.search.moves.lifting import LIFTS, lifted
from proximap.solvers.search.starts.plain import LOOSELY
from proximap.solvers.search.state import Random, Search
from proximap.solvers.starts import classical_start


def start(weight: float, search: Search, random: Random) -> list[Outcome]:
    """Lift the paths' map under braces of this weight, and settle it."""
    braces = search.shared(Braces)
    flat = by_axis(classical_start(braces.graph, search.options.dimensions, search.run, LOOSELY))
    points = lifted(braces.at(weight), flat, *LIFTS[0], random, search.run)
    return [search.settle(Outcome(points), "paths", random, STEPS)]

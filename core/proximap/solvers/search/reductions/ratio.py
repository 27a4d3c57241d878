"""The search of a large matrix under a transform, by a series of ratio fits."""

from proximap.objectives.model import Model
from proximap.solvers.minima import Minima
from proximap.solvers.search.alternation import in_turns
from proximap.solvers.search.loop import explore
from proximap.solvers.search.state import Search


def reduce(search: Search) -> Minima:
    """Return the best ratio map, after the transform and the map have been fitted in turns."""
    with search.run.stage(None, 0, 0.5):
        found = explore(search.of(Model(search.pairs)))
    with search.run.stage("transform", 0.5, 1):
        start = found.best().changed(iterations=0, trace=[])
        return search.minima([in_turns(search, start, searches=True)], found.tried)

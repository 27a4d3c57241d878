"""Bracing a list of near pairs against folds, by adding paths of two steps. Starts and moves share this."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from proximap.pairs.base import Edges
from proximap.pairs.graph import PARTNERS, second_neighbours, thinned
from proximap.pairs.listed import Listed
from proximap.runtime.layout import by_axis, by_object
from proximap.solvers.minima import Minima
from proximap.solvers.search.state import Search

STEPS = 200  # The most iterations of a descent. By then a map only bends slightly.
UNEVEN = 12  # An object with this multiple of the median stress may lie on a fold.
NEARLY_METRIC = 0.02  # Above this normalized stress, the minima are no folds.


class Braces:
    """A thinned list of the pairs, and the paths between objects that share a partner but have no pair."""

    def __init__(self, search: Search):
        self.graph = thinned(search.pairs, PARTNERS, search.run)

    @cached_property
    def _paths(self) -> Edges:
        return second_neighbours(self.graph, PARTNERS)

    def at(self, weight: float) -> Listed:
        """Return the thinned pairs plus the two-step paths, which get `weight` times the median weight."""
        graph = self.graph
        if not weight:
            return graph
        paths, weights = self._paths, graph.weigh(np.ones(graph.known))
        return replace(
            graph,
            first=np.concatenate([graph.first, paths.first.astype(np.uint32)]),
            second=np.concatenate([graph.second, paths.second.astype(np.uint32)]),
            values=np.concatenate([graph.values, paths.values]),
            weights=np.concatenate([weights, np.full(len(paths.values), weight * np.median(weights))]),
        )


def may_be_folded(search: Search, minima: Minima) -> bool:
    """Say whether some object's stress stands out in the best map. Starts that agree may all share a fold.

    It must stand out both by itself and beside the object's δ². Noise that is even is large beside short
    pairs, and noise that grows with the distance is large on long ones, but a fold is large both ways.
    """
    if minima.lowest > NEARLY_METRIC * search.norm:
        return False
    graph, best = search.shared(Braces).graph, minima.distinct(1)[0]
    shares = graph.measure(by_axis(by_object(best.points, graph.size)), search.run).shares
    squares = graph.by_object(graph.weigh(np.square(graph.scaled)))
    errors = shares / np.maximum([graph.weight_sums, squares], 1e-300)
    return bool((errors >= UNEVEN * np.median(errors, axis=1, keepdims=True)).all(axis=0).any())

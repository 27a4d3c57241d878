"""What a map plot shows beside the result itself."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from proximap import Data, Embedding, Pairs, Variable
from proximap.arrays import Integers
from proximap.inputs.matching import Objects
from proximap.inputs.positions import read_positions
from proximap_service.plots.shares import Shares, known_shares


@dataclass(frozen=True)
class Details:
    variables: Sequence[Variable] = ()  # In the objects' order.
    edges: Pairs | None = None
    is_fixed: NDArray[np.bool_] | None = None
    shares: Shares | None = None
    has_points: bool = False
    is_shallow: NDArray[np.bool_] | None = (
        None  # For rarefied counts: the objects that take no part in tests.
    )

    def edge_ends(self) -> tuple[Integers, Integers]:
        """Return the two ends of the edges to draw, which leave out loops and edges without a length."""
        assert self.edges
        drawn = (self.edges.first != self.edges.second) & ~np.isnan(self.edges.distance)
        return self.edges.first[drawn], self.edges.second[drawn]


def details_of(embedding: Embedding, data: Data, variables: Sequence[Variable]) -> Details:
    """Collect what a map plot shows beside the result. Only the arrays of `data` are needed."""
    is_fixed = None
    if data.fixed is not None:
        objects = Objects(list(embedding.labels) if embedding.labels else None)
        rows = objects.rows(data.fixed, "fixed", gaps=len(embedding.coordinates))
        is_fixed = ~np.isnan(read_positions(rows, "fixed")[:, 0])
    edges = data.edges
    if edges and embedding.options.edge_values == "strength":  # A strength of 0 is no edge.
        edges = replace(edges, distance=np.where(edges.distance == 0, np.nan, edges.distance))
    is_shallow = None
    if (depth := embedding.options.depth) and isinstance(data.points, np.ndarray):
        is_shallow = np.asarray(np.nansum(data.points, axis=1, dtype=np.float64) < depth)
    shares = known_shares(embedding, data)
    return Details(variables, edges, is_fixed, shares, data.points is not None, is_shallow)

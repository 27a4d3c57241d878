"""A graph taken apart into its components."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from proximap.arrays import Floats, Integers
from proximap.pairs.listed import Listed
from proximap.pairs.network import Network

TINY = 48  # Nodes. A component up to this size takes less time than a call for it alone would.
BATCH_CELLS = 100_000  # Of a batch's matrices of paths. They stay in the cache.


class Part(NamedTuple):
    """One component, or a batch of `count` tiny ones of one size."""

    nodes: Integers
    network: Network
    count: int  # type: ignore[assignment]
    is_batch: bool

    def stacked_paths(self) -> Floats:
        """Return a stack with each component's matrix of shortest paths, by Floyd and Warshall's method."""
        size, cells = len(self.nodes) // self.count, self.network.links.tocoo()
        paths = np.full((self.count, size, size), np.inf)
        paths[cells.row // size, cells.row % size, cells.col % size] = cells.data
        paths[:, np.arange(size), np.arange(size)] = 0
        for middle in range(size):
            np.minimum(paths, paths[:, :, middle, None] + paths[:, None, middle], out=paths)
        return paths


def pairs_within(stacked: Floats) -> Listed:
    """Return the pairs of a stack of matrices as one list, with objects numbered on from matrix to matrix."""
    count, size, _ = stacked.shape
    (rows, columns), offsets = np.tril_indices(size, -1), size * np.arange(count)[:, None]
    ends = (offsets + rows).ravel(), (offsets + columns).ravel()
    return Listed.of(count * size, *ends, stacked[:, rows, columns].ravel(), None)


@dataclass(frozen=True)
class Split:
    network: Network
    sizes: Integers  # Of the components, largest first.

    @classmethod
    def of(cls, network: Network) -> Self:
        return cls(network, np.bincount(network.components))

    def parts(self, batched: np.ndarray) -> Iterator[Part]:
        """Yield first the components that are not `batched`, one by one, and then the batches."""
        ranks = np.argsort(batched, kind="stable")
        order = np.argsort(np.argsort(ranks)[self.network.components], kind="stable")
        ordered, sizes, alone = self.network.reordered(order), self.sizes[ranks], int((~batched).sum())
        starts, first = np.append(0, np.cumsum(sizes)), 0
        descending = -sizes[alone:]
        while first < len(sizes):
            last = first + 1
            if first >= alone:
                alike = alone + int(np.searchsorted(descending, -sizes[first], "right"))
                last = min(alike, first + BATCH_CELLS // int(sizes[first]) ** 2)
            top, bottom = int(starts[first]), int(starts[last])
            yield Part(order[top:bottom], ordered.between(top, bottom), last - first, first >= alone)
            first = last

"""A graph whose dissimilarities are the lengths of its shortest paths."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import scipy

from proximap.arrays import Floats, Integers, Reals
from proximap.kernels.paths import SOURCES_AT_ONCE, Adjacency, count_hops, measure_paths
from proximap.pairs.dense import Dense
from proximap.pairs.listed import Listed
from proximap.runtime.layout import aligned_empty, padded
from proximap.runtime.run import Run, blocks

ROWS_AT_ONCE = 8  # Dijkstra searches in a block, so that their columns fill half a cache line.
PROBES = 16  # Nodes whose paths tell roughly where each other one lies.


@dataclass(frozen=True)
class Network:
    links: "scipy.sparse.csr_array"  # Symmetric, in the input's units. A stored zero is an edge.

    @classmethod
    def of(cls, edges: Listed) -> Self:
        first, second = edges.first.astype(np.int32), edges.second.astype(np.int32)
        ends = np.concatenate([first, second]), np.concatenate([second, first])
        return cls(scipy.sparse.csr_array((np.tile(edges.values, 2), ends), shape=(edges.size, edges.size)))

    @property
    def size(self) -> int:
        return int(self.links.shape[0])

    @cached_property
    def length(self) -> float:
        """The length of the longest edge, or 1 if none is positive."""
        return float(self.links.data.max(initial=0)) or 1.0

    @cached_property
    def typical_length(self) -> float:
        positive = self.links.data[self.links.data > 0]
        return float(np.median(positive[:: len(positive) // 1000 + 1])) if len(positive) else 1.0

    @cached_property
    def components(self) -> Integers:
        """Each node's connected component, numbered from 0, largest first. Equal sizes keep input order."""
        # The links go both ways, so the strong components are the same, and need no transpose.
        found = scipy.sparse.csgraph.connected_components(self.links, connection="strong")[1]
        _, leaders, sizes = np.unique(found, return_index=True, return_counts=True)
        return np.asarray(np.argsort(np.lexsort((leaders, -sizes)))[found], np.int64)

    @property
    def is_connected(self) -> bool:
        return not self.components.any()

    def edges(self) -> Listed:
        cells = self.links.tocoo()
        lower = cells.row > cells.col
        return Listed.of(self.size, cells.row[lower], cells.col[lower], cells.data[lower], None)

    def twins(self, partners: int) -> Listed:
        """Return pairs of nodes that have the same neighbours, as the leaves of one hub do.

        Each node is paired with up to 2 × `partners` of them at random, weighted to stand for all. A pair's
        length is that of the shortest path through one neighbour.
        """
        links, random = self.links.sorted_indices(), np.random.default_rng(0)
        hashes = random.integers(2**64, size=self.size, dtype=np.uint64)
        keys = np.add.reduceat(hashes[links.indices], links.indptr[:-1])
        _, groups, sizes = np.unique(keys, return_inverse=True, return_counts=True)
        nodes = np.flatnonzero(sizes[groups] > 1)
        found = []
        for _ in range(partners):
            order = nodes[np.lexsort((random.random(len(nodes)), groups[nodes]))]
            found.append(np.array([order[:-1], order[1:]])[:, np.diff(groups[order]) == 0])
        first, second = np.hstack(found)
        own = links[first]
        lengths = np.minimum.reduceat(own.data + links[second].data, own.indptr[:-1])
        twins = Listed.of(self.size, first, second, lengths, None)
        return replace(twins, weights=sizes[groups[first]] / (2 * partners), length=self.length)

    def reordered(self, order: Integers) -> "Network":
        return Network(self.links[order][:, order])

    def between(self, first: int, last: int) -> "Network":
        """Return the subgraph of the nodes in `range(first, last)`, which must have no edge to any other."""
        starts = self.links.indptr[first : last + 1]
        entries = slice(starts[0], starts[-1])
        parts = self.links.data[entries], self.links.indices[entries] - first, starts - starts[0]
        return Network(scipy.sparse.csr_array(parts, shape=(last - first, last - first)))

    def all_paths(self, run: Run, check: Callable[[], object] = lambda: None) -> Dense:
        """Return the matrix of all shortest paths, in which pairs without a path are missing.

        `check` is called before each short piece of work.
        """
        values = np.empty((self.size, self.size))
        nodes = np.arange(self.size)
        is_connected = self.is_connected

        def fill(block: tuple[int, int]) -> float:
            check()
            rows = values[slice(*block)]
            if self._hop:
                hops = np.full((self.size, len(rows)), np.inf, np.float32)
                self._count_hops(nodes[slice(*block)], hops)
                np.multiply(hops.T, self._hop, out=rows, dtype=np.float64)
            else:
                self._measure(nodes[slice(*block)], rows)
            if not is_connected:
                rows[np.isinf(rows)] = np.nan
            return float(np.fmax.reduce(rows, axis=None))

        step = SOURCES_AT_ONCE if self._hop else np.clip(2e7 // (self.links.nnz + 1), 1, SOURCES_AT_ONCE)
        largest = max(run.map(fill, blocks(self.size, 1, step), counts=True))
        sizes = np.bincount(self.components)
        return Dense.of(values, largest, int((sizes * (sizes - 1) // 2).sum()))

    def paths_to(self, sources: Integers, run: Run) -> Reals:
        """Return the shortest paths from all nodes (rows) to `sources` (columns), in units of `length`.

        The graph must be connected.
        """
        paths, (local, ranks) = aligned_empty((self.size, padded(len(sources))), np.float32), self._local
        paths[:, len(sources) :] = np.nan

        def fill(block: tuple[int, int]) -> None:
            own = ranks[sources[slice(*block)]]
            if self._hop:
                local._count_hops(own, columns := np.empty((self.size, len(own)), np.float32))
            else:
                local._measure(own, rows := np.empty((len(own), self.size)))
                columns = np.divide(rows, self.length, out=rows).T.astype(np.float32, order="C")
            paths[:, slice(*block)] = columns.take(ranks, axis=0)

        # Fewer sources at once on a large graph, so that a cancel need not wait.
        step = np.clip(2e7 // self.size, 16, SOURCES_AT_ONCE // 2) if self._hop else ROWS_AT_ONCE
        run.map(fill, blocks(len(sources), 1, step), counts=True)
        return paths

    def spread_sample(self, count: int, random: np.random.Generator, run: Run) -> Integers:
        """Pick a random node from each of `count` regions of equal size, so that each part has its share."""
        probes = random.choice(self.size, PROBES, replace=False)
        paths = self.paths_to(probes, run).astype(np.float64)
        # Without ties, a k-d tree halves the nodes again and again, and lists them region by region.
        paths += self.typical_length / self.length * random.random((self.size, 1))
        leaf_size = max(self.size // count // 4, 1)
        order = scipy.spatial.KDTree(paths, leaf_size, compact_nodes=False).indices
        bounds = np.arange(count + 1) * self.size // count
        return np.asarray(order[random.integers(bounds[:-1], bounds[1:])], np.int64)

    @cached_property
    def _local(self) -> tuple["Network", Integers]:
        """The graph renumbered so that neighbours lie near in memory, and each node's new number."""
        order = scipy.sparse.csgraph.breadth_first_order(self.links, 0, return_predecessors=False)
        ranks = np.empty(self.size, np.int64)
        ranks[order] = np.arange(self.size)
        return self.reordered(order.astype(np.int64)), ranks

    @cached_property
    def _hop(self) -> float:
        """The length of every edge if they are all alike, else 0."""
        return self.length if self.links.data.min(initial=np.inf) >= self.length else 0.0

    @cached_property
    def _adjacency(self) -> Adjacency:
        links: Any = self.links
        return Adjacency(links.indptr.astype(np.uint64), links.indices.astype(np.uint32), links.data)

    def _count_hops(self, sources: Integers, out: Reals) -> None:
        words, queues = np.zeros((self.size, 3), np.uint64), np.empty((2, self.size + 1), np.uint32)
        count_hops(self._adjacency, sources, words, queues, out, 0)

    def _measure(self, sources: Integers, rows: Floats) -> None:
        (heap, places), keys = np.empty((2, self.size + 2), np.uint32), np.empty(self.size + 2)
        rows.fill(np.inf)
        for source, row in zip(sources.tolist(), rows, strict=True):
            measure_paths(self._adjacency, source, heap, places, keys, row)

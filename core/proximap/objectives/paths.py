"""The stress of a graph that has no single matrix of paths, because it is too large or falls apart."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import scipy

from proximap.arrays import Floats, Integers, Reals
from proximap.objectives.base import Scored
from proximap.objectives.model import Model
from proximap.objectives.weighting import POWERS
from proximap.options import ModelOptions
from proximap.pairs.base import PairSample, Sums
from proximap.pairs.network import Network
from proximap.pairs.sampled import SAMPLE
from proximap.pairs.split import TINY, Part, Split, pairs_within
from proximap.runtime.layout import by_axis
from proximap.runtime.run import Run, blocks

ALL_PATHS = 5000  # Nodes. A larger component is mapped and scored by the paths to some of its nodes.
FEWEST_SOURCES = 64


@dataclass(frozen=True)
class OnNetwork:
    """A `Scored` whose map unit is the longest edge."""

    network: Network
    options: ModelOptions

    @property
    def length(self) -> float:
        return self.network.length

    @property
    def power(self) -> int:
        return POWERS.get(self.options.weighting, 0)

    @property
    def stress_unit(self) -> float:
        return float(self.length ** (2 - self.power))


@dataclass(frozen=True)
class SampledPaths(OnNetwork):
    """A graph's stress, estimated from the paths between every node and some random nodes.

    The solver's own pivots would flatter its map.
    """

    _kept: list[tuple[Integers, Reals]] = field(default_factory=list)

    @property
    def sampled_pairs(self) -> int:
        return _sampled_pairs(self.network.size)

    def paths(self, run: Run) -> tuple[Integers, Reals]:
        """Return the sampled nodes, and a column of path lengths to each. They are computed once."""
        if not self._kept:
            count = _source_count(self.network.size)
            sources = self.network.spread_sample(count, np.random.default_rng(0), run)
            self._kept.append((sources, self.network.paths_to(sources, run)[:, :count]))
        return self._kept[0]

    def measure(self, points: Floats, run: Run) -> Sums:
        """Estimate the sums over all pairs from the sampled paths."""
        (sources, paths), size = self.paths(run), self.network.size
        shares, places = np.empty(size), points[:, sources].T

        def measure_block(block: tuple[int, int]) -> tuple[float, float]:
            rows = slice(*block)
            values = paths[rows].astype(np.float64)
            errors = scipy.spatial.distance.cdist(points[:, rows].T, places) - values
            roots = np.where(values > 0, values, np.inf) ** (-self.power / 2) if self.power else 1.0
            errors, values = errors * roots, values * roots
            shares[rows] = np.einsum("ij,ij->i", errors, errors)
            return float(np.vdot(errors, values)), float(np.vdot(values, values))

        cross, norm = np.sum(run.map(measure_block, blocks(size, len(sources), 5e4)), axis=0)
        growth = size / len(sources)
        return Sums(shares * growth, float(cross) * growth / 2, float(norm) * growth / 2)

    def sample(self, points: Floats, count: int, run: Run) -> PairSample:
        sources, paths = self.paths(run)
        cells = np.random.default_rng(0).choice(paths.size, count, replace=False)
        nodes, columns = np.divmod(cells, len(sources))
        # A pair of two sources could come twice.
        once = ~np.isin(nodes, sources) | (nodes > sources[columns])
        values = paths[nodes, columns][once].astype(np.float64) * self.length
        return PairSample(nodes[once], sources[columns[once]], values, values)


@dataclass(frozen=True)
class ByComponent(OnNetwork):
    """A graph's stress over the pairs within each component, which has a transform of its own.

    One part at a time is in memory.
    """

    @cached_property
    def split(self) -> Split:
        return Split.of(self.network)

    @property
    def sampled_pairs(self) -> int | None:
        sizes = self.split.sizes
        large, small = sizes[sizes > ALL_PATHS], sizes[sizes <= ALL_PATHS]
        sampled = sum(map(_sampled_pairs, large.tolist()))
        return sampled + int((small * (small - 1) // 2).sum()) if sampled else None

    def measure(self, points: Floats, run: Run) -> Sums:
        shares, cross, norm = np.zeros(self.network.size), 0.0, 0.0
        for part in self._parts(run):
            scored = self._scored(part, run)
            sums = scored.measure(self._own(points, part, scored), run)
            factor = scored.stress_unit / self.stress_unit
            shares[part.nodes] = sums.shares * factor
            cross, norm = cross + sums.cross * factor, norm + sums.norm * factor
        return Sums(shares, cross, norm)

    def sample(self, points: Floats, count: int, run: Run) -> PairSample:
        sizes, nothing = self.split.sizes, np.empty(0, np.int64)
        share = count / max(int((sizes * (sizes - 1) // 2).sum()), 1)
        found, passed = [PairSample(nothing, nothing, np.empty(0), np.empty(0))], 0
        for part in self._parts(run):
            before, passed = passed, passed + len(part.nodes) * (len(part.nodes) // part.count - 1) // 2
            if wanted := round(passed * share) - round(before * share):
                scored = self._scored(part, run)
                own = scored.sample(self._own(points, part, scored), wanted, run)
                found.append(own._replace(first=part.nodes[own.first], second=part.nodes[own.second]))
        return PairSample(*map(np.concatenate, zip(*found, strict=True)))

    def _parts(self, run: Run) -> Iterator[Part]:
        # No transform can change a single pair.
        for part in self.split.parts(self.split.sizes <= (TINY if self.options.transform == "ratio" else 2)):
            run.report()
            if part.network.links.nnz:
                yield part

    def _scored(self, part: Part, run: Run) -> Scored:
        if part.is_batch:
            plain = ModelOptions(weighting=self.options.weighting)
            return Model.of(pairs_within(part.stacked_paths()), plain).objective
        if part.network.size > ALL_PATHS:
            return SampledPaths(part.network, self.options)
        return Model.of(part.network.all_paths(run), self.options).objective

    def _own(self, points: Floats, part: Part, scored: Scored) -> Floats:
        coordinates = points[:, part.nodes].T
        return by_axis((coordinates - coordinates[0]) * (self.length / scored.length))


def scored_by_paths(network: Network, options: ModelOptions) -> SampledPaths | ByComponent:
    return (SampledPaths if network.is_connected else ByComponent)(network, options)


def _source_count(size: int) -> int:
    return max(SAMPLE // size + 1, FEWEST_SOURCES)


def _sampled_pairs(size: int) -> int:
    count = _source_count(size)
    return count * (size - 1) - count * (count - 1) // 2

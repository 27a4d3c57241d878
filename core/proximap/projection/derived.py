"""New objects' dissimilarities under `max_distance`, `neighbours`, `shortest_paths` and `missing_distance`.

They are derived as the map's own were, but each new object is joined only to mapped ones.

Paths lead from a new object's kept pairs through the map's, as in scikit-learn's `Isomap.transform`.
"""

from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
import scipy
from numpy.typing import NDArray

from proximap.arrays import Floats, Integers
from proximap.errors import InputError
from proximap.inputs.derived import derived
from proximap.inputs.problem import Problem
from proximap.inputs.tasks import pairs_of
from proximap.options import ModelOptions, ReadingOptions
from proximap.pairs.listed import Listed, as_listed
from proximap.pairs.network import Network
from proximap.pairs.selection import ROUNDING, is_too_far, kth_smallest, neighbour_radii
from proximap.projection.fixed_map import FixedMap
from proximap.runtime.run import Run

NO_SOURCE = (
    "a result does not hold those. Name its job as `from_job` (in Python, give its problem as `source`)."
)


def uses_kept_pairs(options: ReadingOptions) -> bool:
    """Say whether a projection needs the pairs that the map kept.

    Shortest paths lead through those pairs, and they tell whose neighbour a new object would be.
    """
    return options.shortest_paths or bool(options.neighbours)


@dataclass(frozen=True)
class KeptPairs:
    """What a projection needs of the pairs that the map kept, before it filled in any."""

    links: tuple[Floats, NDArray[Any], NDArray[Any]] | None = None  # For paths: a graph's three CSR arrays.
    radii: Floats | None = None  # Otherwise: how far each object's last neighbour is.

    @classmethod
    def of(cls, source: Problem, run: Run) -> Self | None:
        options = source.options
        if not uses_kept_pairs(options):
            return None
        if not options.shortest_paths:
            radii = neighbour_radii(_kept_pairs(source, run), options.neighbours or 1)
            return cls(radii=radii * (1 + ROUNDING))
        links = (source.network or Network.of(_kept_pairs(source, run))).links
        return cls((links.data, links.indices, links.indptr))

    def paths_from(self, rows: Floats) -> Floats:
        """Return the shortest paths from each new object to all mapped ones, with NaN where there is none.

        Each row is a node whose edges only lead out, so no path passes through another new object.
        """
        assert self.links is not None
        (lengths, partners, starts), size, known = self.links, rows.shape[1], ~np.isnan(rows)
        parts = (
            np.concatenate([lengths, rows[known]]),
            np.concatenate([partners, np.nonzero(known)[1]], dtype=np.int32),
            np.concatenate([starts, len(lengths) + np.cumsum(known.sum(axis=1))], dtype=np.int32),
        )
        graph = scipy.sparse.csr_array(parts, shape=(size + len(rows),) * 2)
        paths = scipy.sparse.csgraph.dijkstra(graph, indices=size + np.arange(len(rows)))[:, :size]
        return np.where(np.isinf(paths), np.nan, paths)


@dataclass(frozen=True)
class Derivation:
    fixed: FixedMap
    kept: KeptPairs | None  # None if the map's data is not at hand.

    def __call__(self, rows: Floats, weights: Floats | None, first: int) -> tuple[Floats, Floats | None]:
        """Return a block's final dissimilarities and weights. `first` is the number of its first row."""
        options = self.fixed.options
        is_empty = np.isnan(rows).all(axis=1, keepdims=True)
        direct = rows = self._near(rows)
        if options.missing_distance is None:
            self._check_components(rows, first)
        if options.shortest_paths:
            rows = self.kept.paths_from(rows) if self.kept else self._as_paths(rows, first)
        if options.missing_distance is not None:
            rows = np.where(np.isnan(rows) & ~is_empty, options.missing_distance, rows)
        if weights is not None:  # As on the map, a pair that was filled in weighs 1.
            weights = np.where(np.isnan(direct), ~np.isnan(rows), weights)
        return rows, weights

    def _near(self, rows: Floats) -> Floats:
        options = self.fixed.options
        rows = np.where(is_too_far(rows, options.max_distance), np.nan, rows)
        if not (count := options.neighbours):
            return rows
        # A copy of a mapped object has that object's neighbours, besides the object itself.
        is_copy = (rows == 0).any(axis=1)
        radii = np.where(is_copy, kth_smallest(rows, count + 1), kth_smallest(rows, count))[:, None]
        if self.kept and self.kept.radii is not None:
            radii = np.maximum(radii, self.kept.radii)
        elif options.fills_pairs and not self.kept:
            message = f"To fill in what `neighbours` leaves out takes the map's pairs, and {NO_SOURCE}"
            raise InputError(message, field="embedding")
        return np.where(rows <= radii, rows, np.nan)

    def _as_paths(self, rows: Floats, first: int) -> Floats:
        """Return the rows as path lengths, and refuse a row with a gap.

        Without the map's pairs, a row must already hold the length of every path.
        """
        lacking, components = np.isnan(rows), self.fixed.components
        lacking &= ~lacking.all(axis=1, keepdims=True)
        if components is not None:
            lacking &= components == _first_component(rows, components)[:, None]
        if lacking.any():
            row, column = divmod(int(lacking.argmax()), rows.shape[1])
            raise InputError(
                f"`distances`[{first + row}][{column}] is missing or too far, so this map wants the shortest "
                f"path. That leads through the map's pairs, and {NO_SOURCE} Or send every path's length.",
                field="distances",
                cell=(first + row, column),
            )
        return rows

    def _check_components(self, rows: Floats, first: int) -> None:
        if (components := self.fixed.components) is None:
            return
        joining = ~np.isnan(rows) & (components != _first_component(rows, components)[:, None])
        if joining.any():
            row, column = divmod(int(joining.argmax()), rows.shape[1])
            raise InputError(
                f"`distances`[{first + row}][{column}] joins two components of the graph. They were laid out "
                "apart, so no place suits both. Map the graph again with the new edges.",
                field="distances",
                cell=(first + row, column),
            )


def _kept_pairs(source: Problem, run: Run) -> Listed:
    unfilled = {line.name: getattr(source.options, line.name) for line in fields(ReadingOptions)}
    unfilled |= {"shortest_paths": False, "missing_distance": None}
    with run.stage("neighbours", 0, 0):
        kept = derived(replace(source, options=ModelOptions(**unfilled)), run)
        return as_listed(pairs_of(kept, run))


def _first_component(rows: Floats, components: Integers) -> Integers:
    return np.asarray(components[np.isnan(rows).argmin(axis=1)])

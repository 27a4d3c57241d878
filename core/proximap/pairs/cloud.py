"""Rows of features, and the distances between them.

Under `gower`, new rows are scaled by the mapped table's ranges. So a new value beyond them can differ by more
than 1, and a new category differs from all.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
import scipy

from proximap.arrays import Floats, Integers, Reals
from proximap.errors import InputError
from proximap.options import ReadingOptions
from proximap.pairs import gapped
from proximap.pairs.branches import Branches
from proximap.pairs.dense import Dense
from proximap.pairs.metrics import FORMULAS, WIDE, Block
from proximap.pairs.preprocessing import Preprocessing
from proximap.pairs.rarefying import totals_of
from proximap.runtime.run import Run, blocks

# Above this many rows, wide float32 rows are compared in float32. Their map rests on a sample, whose error
# is far larger than that rounding.
FLOAT32_FROM = 5000
PRODUCT_SPEED = 16  # How many multiplications of a matrix product take as long as one of a plain loop.
GAPPED_COST = 3  # How many times longer a column takes where gaps are skipped.
TYPICAL_OF = 200  # The rows whose mean distance stands for that of all.


@dataclass(frozen=True)
class Cloud:
    points: Reals  # As given, before `preprocess`. NaN is a gap, if the options skip those.
    options: ReadingOptions
    preprocessing: Preprocessing
    centre: Floats | None = None  # With `deviations`, standardizes the columns.
    deviations: Floats | None = None
    shrink: float = 1.0  # A power of two, which keeps powers finite and ties exact.
    offsets: Reals | None = None  # Subtracted from the columns that lie far from zero.
    latitude: int = 0  # For `haversine`: the column that holds latitude.
    in_float32: bool = False
    categorical: tuple[int, ...] = ()  # The columns that hold the codes of categories.
    lows: Floats | None = None  # With `ranges`, scales the columns for `gower`.
    ranges: Floats | None = None  # Infinite for a constant column, and NaN for one of categories.
    branches: Branches | None = None  # For UniFrac.

    @classmethod
    def of(
        cls,
        points: Reals,
        options: ReadingOptions,
        latitude: int = 0,
        run: Run | None = None,
        scales: Floats | None = None,
        categorical: tuple[int, ...] = (),
        branches: Branches | None = None,
    ) -> Self:
        """Build a cloud, with its preprocessing and column scales fitted to `points`.

        The cloud's own options have `depth` and `pseudocount` resolved.

        `scales` are laid out as `column_scales`. Where they are not NaN, they replace the table's statistics.
        """
        preprocessing = Preprocessing.fitted(points, options, run, scales)
        if preprocessing.rarefying:
            options = options.resolved(depth=preprocessing.rarefying.depth)
        if "clr" in options.preprocess:
            options = options.resolved(pseudocount=preprocessing.pseudocount)
        cloud = cls(
            points, options, preprocessing, latitude=latitude, categorical=categorical, branches=branches
        )
        if options.measure.form == "ranges":
            return cloud._ranging(scales)
        if options.standardize:
            return cloud._standardizing(scales)
        is_large = cloud._by_products and points.dtype == np.float32 and len(points) > FLOAT32_FROM
        cloud = replace(cloud, in_float32=is_large and not options.count_steps)
        if not options.measure.degree:
            return cloud
        ends = cloud._column_ends()
        width = np.ptp(ends, axis=0).max()
        cloud = replace(cloud, shrink=2.0 ** (9 - max(math.frexp(width)[1], -500)))
        if not cloud._by_products:
            return cloud
        # Products lose digits beside a large offset. Only an offset that comes off exactly is taken.
        offsets = np.where(np.abs(ends).min(axis=0) >= ends[1] - ends[0], ends[0], 0)
        fits = cloud.in_float32 and bool(1e-20 < width < 1e20)
        offsets = offsets.astype(np.float32) if fits else offsets
        return replace(cloud, offsets=offsets if offsets.any() else None, in_float32=fits)

    def _standardizing(self, scales: Floats | None) -> Self:
        ranges = np.ptp(self._column_ends(), axis=0)
        ranges[ranges == 0] = np.inf
        in_blocks = partial(self.preprocessing.in_blocks, self.points)
        total: Callable[..., Floats] = np.sum
        counts: Any = self.size
        if self.options.skips_gaps:
            total, counts = (
                np.nansum,
                np.maximum(sum((~np.isnan(rows)).sum(axis=0) for rows in in_blocks()), 1),
            )
        centre = sum(total(rows, axis=0) for rows in in_blocks()) / counts
        squares = sum(total(((rows - centre) / ranges) ** 2, axis=0) for rows in in_blocks())
        deviations = ranges * np.sqrt(np.where(squares, squares, 1) / np.maximum(counts - 1, 1))
        if scales is not None:
            centre, deviations = np.where(np.isnan(scales[-2:]), [centre, deviations], scales[-2:])
        return replace(self, centre=np.asarray(centre), deviations=deviations)

    def _ranging(self, scales: Floats | None) -> Self:
        lows, highs = self._column_ends()
        ranges = np.where(highs > lows, highs - lows, np.inf)
        if scales is not None:
            ranges = np.where(np.isnan(scales[-1]), ranges, scales[-1])
        ranges[list(self.categorical)] = np.nan
        return replace(self, lows=lows, ranges=ranges)

    @property
    def column_scales(self) -> Floats:
        """This table's column statistics, laid out as the data field `column_scales`. NaN is no scale."""
        statistics = (*self.preprocessing.maxima, self.centre, self.deviations, self.ranges)
        rows = [row for row in statistics if row is not None]
        return np.where(np.isfinite(rows), np.array(rows), np.nan)

    def _column_ends(self) -> Floats:
        """Return each column's minimum and maximum after `preprocess`, as two rows; 0 if it has no value."""
        tables = self.preprocessing.in_blocks(self.points) if self.options.count_steps else [self.points]
        parts = (table.reshape(-1, table.shape[-1]) for table in tables)
        least, most = (np.fmin, np.fmax) if self.options.skips_gaps else (np.minimum, np.maximum)
        ends = np.array(
            [end for rows in parts for end in (least.reduce(rows), most.reduce(rows))], np.float64
        )
        ends = np.array([least.reduce(ends), most.reduce(ends)])
        return np.where(np.isnan(ends), 0, ends)

    @property
    def size(self) -> int:
        return len(self.points)

    @property
    def row_cells(self) -> int:
        """The most numbers that a row has once `features` has converted it."""
        return (
            max(int(self.points.shape[1]), len(self.branches.lengths) if self.branches else 0)
            * self.preprocessing.draws
        )

    def shallow_rows(self, points: Reals) -> Integers:
        """Return the rows that have too few reads to be rarefied."""
        depth = self.options.depth
        return np.flatnonzero(totals_of(points) < depth) if depth else np.empty(0, np.int64)

    @property
    def _by_products(self) -> bool:
        return (
            self.options.measure.by_products and self.points.shape[1] >= WIDE and not self.options.skips_gaps
        )

    @property
    def pair_cost(self) -> float:
        """The cost of computing one distance, in multiplications."""
        each = 1 / PRODUCT_SPEED if self._by_products else self.options.measure.cost
        return self.row_cells * (max(each, GAPPED_COST) if self.options.skips_gaps else each)

    def transformed(self, points: Reals) -> Floats:
        """Return `points` after `preprocess` and then `standardize`, both by the cloud's own statistics."""
        rows = self.preprocessing(points)
        if self.centre is None or self.deviations is None:
            return rows
        return (rows - self.centre) / self.deviations

    def features(self, points: Reals) -> Reals:
        """Convert rows to the form that `between` compares.

        The shape is (rows, columns), or (rows, draws, columns) for several rarefying draws.
        """
        rows, metric = points if self.in_float32 else self.transformed(points), self.options.measure
        if self.branches:
            return self.branches.columns_of(rows, weighted=metric.form == "branch_shares")
        if metric.form == "ranges":
            return self._in_ranges(rows)
        if metric.form == "presence":
            return np.asarray(np.abs(np.sign(rows)) if self.options.skips_gaps else rows != 0)
        if metric.form == "sphere":
            return _on_sphere(rows[:, self.latitude], rows[:, 1 - self.latitude])
        if metric.is_angle and self.options.skips_gaps:  # A direction depends on the other row's gaps.
            largest = np.fmax.reduce(np.abs(rows), axis=-1, keepdims=True)
            return np.asarray(np.ldexp(rows, -np.frexp(largest)[1]))
        if metric.is_angle:
            return _directions(rows, centred=metric.form == "profile")
        if self.offsets is not None:  # New points may have further columns.
            rows = rows - np.pad(self.offsets, (0, rows.shape[-1] - len(self.offsets)))
        return rows if self.shrink == 1 else rows * self.shrink

    def _in_ranges(self, rows: Floats) -> Floats:
        """Return the columns of numbers in units of their ranges, and after them those of categories."""
        assert self.lows is not None
        assert self.ranges is not None
        is_number = ~np.isnan(self.ranges)
        with np.errstate(over="ignore"):
            numbers = (rows[..., is_number] - self.lows[is_number]) / self.ranges[is_number]
        return np.concatenate([numbers, rows[..., ~is_number]], axis=-1)

    def sketch(self, features: Reals) -> Reals:
        """Return a finite stand-in for each row of `features`, so that nearly equal rows lie close."""
        if not (self.categorical or self.options.skips_gaps):
            return features
        rows, count = features.astype(np.float64), len(self.categorical)
        codes = list(self.categorical if self.ranges is None else range(-count, 0))
        rows[..., codes] = np.sin(rows[..., codes])  # Any two categories then differ by about 1.
        return np.nan_to_num(rows, copy=False)

    def between(self, rows: Reals | Block, columns: Reals | Block, *, gaps: bool = False) -> Floats:
        """Return the distances from each of `rows` to each of `columns`, in the input's units.

        Both are rows as `features` gives them.

        Rows that are used again are faster as a `Block`. Rarefied rows get the mean over their draws.
        Two rows that share too few columns get NaN with `gaps`, and otherwise the `typical` distance.
        """
        block, others = (each if isinstance(each, Block) else Block(each) for each in (rows, columns))
        if block.rows.ndim == 3:
            draws = zip(block.draws, others.draws, strict=True)
            return np.asarray(sum(self.between(*each) for each in draws) / len(block.draws))
        options, metric = self.options, self.options.measure
        if by_gapped := options.skips_gaps or metric.form == "ranges":
            width, categories = self.points.shape[1], len(self.categorical)
            found = gapped.distances(metric, block, others, width, options.p, categories)
        elif metric.formula in FORMULAS:
            found = FORMULAS[metric.formula](block, others)
        else:
            named: dict[str, Any] = {"metric": metric.formula} | ({"p": options.p} if options.p else {})
            found = scipy.spatial.distance.cdist(block.rows, others.rows, **named)
        if metric.may_overflow and (np.isinf(found).any() if by_gapped else not np.isfinite(found.max())):
            raise InputError(
                f"Two rows of `points` have no finite {options.metric} distance.", field="points"
            )
        found = np.multiply(found, (1 / self.shrink) ** metric.degree, dtype=np.float64)
        if by_gapped and not gaps and np.isnan(found.max()):
            found[np.isnan(found)] = self.typical
        return np.asarray(found)

    @cached_property
    def typical(self) -> float:
        """The mean distance between rows that have one, from a sample of them."""
        block = Block(self.features(self.points[:: -(-self.size // TYPICAL_OF)]))
        distances = self.between(block, block, gaps=True)[np.triu_indices(len(block.rows), 1)]
        known = distances[~np.isnan(distances)]
        return float(known.mean()) if len(known) else 1.0

    def against(self, chosen: Integers, use: Callable[[Floats, slice], Floats], run: Run) -> list[Floats]:
        """Return `use(distances, rows)` for each block of all objects' distances to the `chosen` ones."""
        columns = Block(self.features(self.points[chosen]))

        def work(block: tuple[int, int]) -> Floats:
            return use(self.between(self.features(self.points[slice(*block)]), columns), slice(*block))

        cost = len(chosen) * max(self.pair_cost / 100, 1) + self.row_cells
        # A product repacks the chosen rows for each block, so it wants large ones.
        per_block = 2e6 if self._by_products and len(chosen) >= WIDE else 5e5
        return run.map(work, blocks(self.size, cost, per_block), counts=True)

    def square(self, chosen: Any, run: Run) -> tuple[Floats, float]:
        """Return the matrix of distances among the `chosen` objects, and its largest value."""
        points = self.points[chosen]
        height = min(max(math.sqrt(4e8 / self.pair_cost), 8), 256)
        if len(points) <= 1.5 * height:  # Threads would take longer to start.
            run.require_time()
            values = self._among(Block(self.features(points)))
            return values, float(values.max())
        bands = [slice(*band) for band in blocks(len(points), 1, height)]
        parts = run.map(lambda band: Block(self.features(points[band])), bands)
        values = np.empty((len(points), len(points)))

        def fill(corner: tuple[int, int]) -> float:
            run.require_time()
            row, column = corner
            tile = self._among(parts[row]) if row == column else self.between(parts[row], parts[column])
            values[bands[row], bands[column]], values[bands[column], bands[row]] = tile, tile.T
            return float(tile.max())

        # Band by band from the diagonal, so that threads seldom prepare the same block.
        corners = [(row, row - gap) for gap in range(len(bands)) for row in range(gap, len(bands))]
        return values, max(run.map(fill, corners, counts=True))

    def _among(self, block: Block) -> Floats:
        """Return the symmetric matrix of distances within one block.

        Between wide rows, the two triangles may have been rounded differently, so the smaller value is kept.
        """
        square = self.between(block, block)
        return np.minimum(square, square.T) if block.is_wide else square

    def dense(self, chosen: Any, run: Run, weights: Floats | None = None) -> Dense:
        values, largest = self.square(chosen, run)
        return Dense.of(values, largest, len(values) * (len(values) - 1) // 2, weights)

    def about(self, origin: int | None, points: Reals) -> Floats:
        """Return `points`, transformed, relative to the cloud's centroid or to its object number `origin`."""
        rows = self.transformed(points) - self.transformed(self.points[[origin or 0]])
        if origin is None:
            rows -= self._centroid
        return rows

    @cached_property
    def _centroid(self) -> Floats:
        """The centroid, measured from the first object so that a far-off origin costs no digits."""
        sums = [
            self.about(0, self.points[top:bottom]).sum(axis=0) for top, bottom in blocks(*self.points.shape)
        ]
        return np.asarray(np.sum(sums, axis=0) / self.size)

    @cached_property
    def extent(self) -> float:
        """Roughly the largest distance: that of the farthest object from the first."""
        first = Block(self.features(self.points[:1]))
        spans = blocks(self.size, self.row_cells, 1e5)  # Small enough to stay in the cache.
        parts = (self.features(self.points[top:bottom]) for top, bottom in spans)
        return max(float(self.between(Block(part, separate=True), first).max()) for part in parts) or 1.0


def _directions(rows: Reals, *, centred: bool) -> Reals:
    """Return the rows scaled to length 1, after centring if asked.

    Dividing by the largest value first keeps the squares finite.

    A row without a direction becomes zero. `prepare` refuses one, but a shuffle or a draw may give some.
    """
    largest = np.maximum(rows.max(axis=-1), -rows.min(axis=-1))[..., None]
    rows = rows / np.where(largest, largest, 1)
    if centred:
        rows -= rows.mean(axis=-1, keepdims=True)
    lengths = np.sqrt(np.einsum("...j,...j->...", rows, rows))[..., None]
    rows /= np.where(lengths, lengths, 1)
    return np.asarray(rows)


def _on_sphere(latitudes: Floats, longitudes: Floats) -> Floats:
    """Return latitudes and longitudes, in degrees, as unit vectors.

    One place gets one vector, also at a pole or with longitudes a turn apart.
    """
    cos, sin = scipy.special.cosdg, scipy.special.sindg
    cosines = cos(latitudes)
    return np.column_stack([cosines * cos(longitudes), cosines * sin(longitudes), sin(latitudes)])

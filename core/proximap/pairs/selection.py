"""Leaving out far pairs, and giving unknown ones a value."""

from dataclasses import replace

import numpy as np
import scipy

from proximap.arrays import Floats, Integers, Reals
from proximap.pairs.base import PairSet
from proximap.pairs.cloud import Cloud
from proximap.pairs.dense import Dense
from proximap.pairs.listed import Listed, as_dense, as_listed, pair_keys
from proximap.pairs.metrics import Block
from proximap.runtime.run import Run, blocks

ROUNDING = 1e-12  # A Bray-Curtis value of 1 may be computed as a little less.
TREE_UP_TO = 12  # Features. With more, a k-d tree is no faster than comparing all rows.


def is_too_far(values: Reals, max_distance: float | None) -> np.ndarray:
    return values >= (max_distance or np.inf) * (1 - ROUNDING)


def kth_smallest(rows: Floats, count: int) -> Floats:
    """Return each row's `count`-th smallest value, or infinity if it has fewer known values."""
    if count > rows.shape[1]:
        return np.full(len(rows), np.inf)
    return np.nan_to_num(np.partition(rows, count - 1, axis=1)[:, count - 1], nan=np.inf)


def neighbour_radii(pairs: Listed, count: int) -> Floats:
    """Return each object's distance to the last of its `count` nearest; infinite if it has fewer pairs."""
    ends, values = np.concatenate([pairs.first, pairs.second]), np.tile(pairs.values, 2)
    ranked, enough = values[np.lexsort((values, ends))], pairs.degrees >= count
    radii = np.full(pairs.size, np.inf)
    radii[enough] = ranked[(np.cumsum(pairs.degrees) - pairs.degrees)[enough] + count - 1]
    return radii


def near_pairs(pairs: PairSet, max_distance: float | None, neighbours: int | None, run: Run) -> PairSet:
    """Return the pairs below `max_distance` in which one object is among the other's `neighbours` nearest.

    Ties are included. Without either limit, that is all pairs.
    """
    if not (max_distance or neighbours):
        return pairs
    if isinstance(pairs, Dense):
        return _near_in_matrix(pairs, max_distance, neighbours, run)
    listed = as_listed(pairs)
    kept = ~is_too_far(listed.values, max_distance)
    if neighbours:
        radii = neighbour_radii(listed, neighbours)
        kept &= listed.values <= np.maximum(radii[listed.first], radii[listed.second])
    listed = listed.taking(kept)
    return replace(listed, length=float(listed.values.max(initial=0)) or 1.0)


def _near_in_matrix(pairs: Dense, max_distance: float | None, neighbours: int | None, run: Run) -> PairSet:
    spans, radii = [slice(*block) for block in blocks(pairs.size, pairs.size)], np.full(pairs.size, np.inf)

    def rows_of(span: slice) -> Floats:
        rows = pairs.values[span].copy()
        np.fill_diagonal(rows[:, span], np.nan)
        return rows

    def kept_in(span: slice) -> np.ndarray:
        """Mark the pairs to keep in these rows of the lower triangle."""
        rows = pairs.values[span, : span.stop]
        kept: np.ndarray = rows <= np.maximum(radii[span, None], radii[: span.stop])
        kept &= ~is_too_far(rows, max_distance)
        kept[:, span] &= np.tri(len(rows), k=-1, dtype=bool)
        return kept

    if neighbours:
        radii = np.concatenate(run.map(lambda span: kth_smallest(rows_of(span), neighbours), spans))
    masks = run.map(kept_in, spans)
    known = sum(map(np.count_nonzero, masks))
    if replace(pairs, known=known).is_sparse:
        first, second = np.hstack(
            [np.add(np.nonzero(kept), [[span.start], [0]]) for span, kept in zip(spans, masks, strict=True)]
        )
        weights = None if pairs.weights is None else pairs.weights[first, second]
        listed = Listed.of(pairs.size, first, second, pairs.values[first, second], weights)
        return replace(listed, weight=listed.weight * pairs.weight)
    values = np.full(pairs.values.shape, np.nan)
    for span, kept in zip(spans, masks, strict=True):
        for target in (values, values.T):
            np.copyto(target[span, : span.stop], pairs.values[span, : span.stop], where=kept)
    length = float(np.fmax.reduce(values, axis=None, initial=0)) or 1.0
    return replace(pairs, values=values, known=int(known), length=length, unit=1 / length)


def nearest_points(cloud: Cloud, count: int, run: Run) -> Listed:
    """Return the pairs in which one point is among the other's `count` nearest, without a matrix."""
    count = min(count, cloud.size - 1)
    exponent = 0 if cloud.options.skips_gaps else cloud.options.p or cloud.options.measure.tree_norm or 0
    if exponent >= 1 and cloud.points.shape[1] <= TREE_UP_TO:
        found = _nearest_by_tree(cloud, count, exponent, run)
    else:
        found = _nearest_of_all(cloud, count, run)
    partners, values = (np.concatenate(part).ravel() for part in zip(*found, strict=True))
    own = np.arange(cloud.size).repeat(count)
    keys, once = np.unique(pair_keys(own, partners, cloud.size), return_index=True)
    return Listed.of(cloud.size, *np.divmod(keys, cloud.size), values[once], None)


def _nearest_of_all(cloud: Cloud, count: int, run: Run) -> list[tuple[Integers, Floats]]:
    columns = Block(cloud.features(cloud.points))

    def search(block: tuple[int, int]) -> tuple[Integers, Floats]:
        run.require_time()
        rows = cloud.between(columns.rows[slice(*block)], columns)
        np.fill_diagonal(rows[:, slice(*block)], np.inf)
        partners = np.argpartition(rows, count - 1, axis=1)[:, :count].copy()
        return partners, np.take_along_axis(rows, partners, axis=1)

    return run.map(search, blocks(cloud.size, cloud.size, 4e6), counts=True)


def _nearest_by_tree(cloud: Cloud, count: int, exponent: float, run: Run) -> list[tuple[Integers, Floats]]:
    tree = scipy.spatial.KDTree(features := cloud.features(cloud.points))
    unit = np.eye(1, features.shape[1])

    def search(block: tuple[int, int]) -> tuple[Integers, Floats]:
        run.require_time()
        gaps, partners = map(np.asarray, tree.query(features[slice(*block)], count + 1, p=exponent))
        # Among its duplicates, a point need not come first, or at all.
        is_other = partners != np.arange(*block)[:, None]
        is_other[is_other.all(axis=1), -1] = False
        # The metric's distance across such a gap.
        return partners[is_other], cloud.between(0 * unit, gaps[is_other][:, None] * unit)[0]

    return run.map(search, blocks(cloud.size, count * 2 ** features.shape[1], 2e5), counts=True)


def with_values(pairs: PairSet, complete: PairSet) -> PairSet:
    """Return the values of `complete` with the weights of `pairs`. A pair that `pairs` lacks weighs 1."""
    if not pairs.weighted and pairs.weight == 1:
        return complete
    weights = np.ones((pairs.size, pairs.size))
    for first, second, _, own in pairs.edges():
        weights[first, second] = weights[second, first] = pairs.weight * (1 if own is None else own)
    np.fill_diagonal(weights, 0)
    return Dense.of(as_dense(complete).values, complete.length, complete.known, weights)


def filled(pairs: PairSet, value: float, *, in_place: bool) -> Dense:
    """Return the pairs as a matrix with `value` for each missing one. The weights are dropped."""
    dense = as_dense(pairs)
    values = dense.values if in_place or dense is not pairs else dense.values.copy()
    for block in blocks(pairs.size, pairs.size):
        np.nan_to_num(values[slice(*block)], copy=False, nan=value)
    largest = max(value if pairs.missing else 0.0, pairs.length if pairs.known else 0.0)
    return Dense.of(values, largest, pairs.known + pairs.missing)

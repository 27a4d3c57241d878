"""Where each column of `points` rises on the map, and where its values lie on average.

A feature's position is the objects' mean weighted by that column, as vegan's `wascores`. There is no p-value,
since the map was made from these columns.
"""

from dataclasses import replace
from itertools import chain

import numpy as np

from proximap.analyses.solved import Solved
from proximap.arrays import Floats, Reals
from proximap.inputs.categorical import feature_names
from proximap.inputs.phylogeny import taxon_of
from proximap.pairs.cloud import Cloud
from proximap.results import FeatureFit
from proximap.runtime.run import Run, blocks
from proximap.statistics.regression import Axes, standardized


def analyse(solved: Solved) -> list[FeatureFit]:
    """Fit each column of numbers, after `preprocess`, on the objects that have a value in it."""
    cloud, coordinates = solved.problem.cloud or solved.problem.table, solved.result.coordinates
    assert cloud is not None  # `prepare` allows it only for points.
    table = _preprocessed(cloud, solved.run)
    names = feature_names(solved.problem.objects, table.shape[1])
    is_number = ~np.isin(np.arange(len(names)), cloud.categorical)
    axes, has_positions = Axes.of(coordinates), not (np.fmin.reduce(table)[is_number] < 0).any()

    def fit(block: tuple[int, int]) -> list[FeatureFit]:
        columns, own = np.asarray(table[:, slice(*block)], np.float64), names[slice(*block)]
        if not cloud.options.skips_gaps:
            return _fits(own, columns, coordinates, axes, has_positions)
        is_known = ~np.isnan(columns)
        fits = _fits(own, np.where(is_known, columns, 0), coordinates, axes, has_positions)
        for at in np.flatnonzero(is_known.any(axis=0) & ~is_known.all(axis=0)):
            column, places = columns[is_known[:, at], at, None], coordinates[is_known[:, at]]
            fits[at] = _fits([own[at]], column, places, Axes.of(places), has_positions)[0]
        return fits

    parts = solved.run.map(fit, blocks(table.shape[1], len(table)), counts=True)
    fits = [
        feature if is_fitted else FeatureFit(feature.name, None, None, None)
        for feature, is_fitted in zip(chain.from_iterable(parts), is_number, strict=True)
    ]
    if lineages := solved.problem.checked.get("taxonomy"):
        return [replace(each, taxon=taxon_of(lineage)) for each, lineage in zip(fits, lineages, strict=True)]
    return fits


def _fits(
    names: list[str], columns: Floats, coordinates: Floats, axes: Axes, has_positions: bool
) -> list[FeatureFit]:
    """Fit columns without gaps on the `axes` of their objects' `coordinates`."""
    rows, totals = standardized(columns).T, columns.sum(axis=0)
    is_fitted = np.asarray(rows.any(axis=1) & bool(axes.basis.size))
    shares, directions = axes.explained(rows).tolist(), axes.directions(rows)
    is_placed = has_positions & (totals > 0)
    positions = (columns / np.where(is_placed, totals, np.inf)).T @ coordinates
    return [
        FeatureFit(
            name,
            shares[at] if is_fitted[at] else None,
            directions[at],
            positions[at] if is_placed[at] else None,
        )
        for at, name in enumerate(names)
    ]


def _preprocessed(cloud: Cloud, run: Run) -> Reals:
    """Return the table after `preprocess`, as the mean over any draws."""
    if not cloud.options.count_steps:
        return cloud.points
    table = np.empty(cloud.points.shape)
    for first, last in blocks(cloud.size, cloud.row_cells):
        run.report()
        rows = cloud.preprocessing(cloud.points[first:last])
        table[first:last] = rows.mean(axis=1) if rows.ndim == 3 else rows
    return table

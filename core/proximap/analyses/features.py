"""Where each column of `points` rises on the map, and where its values lie on average."""

import numpy as np

from proximap.analyses.solved import Solved
from proximap.arrays import Reals
from proximap.pairs.cloud import Cloud
from proximap.results import FeatureFit
from proximap.runtime.run import Run, blocks
from proximap.statistics.regression import Axes, standardized


def analyse(solved: Solved) -> list[FeatureFit]:
    """Of the columns after `preprocess`, which are what was mapped."""
    cloud, coordinates = solved.problem.cloud or solved.problem.table, solved.result.coordinates
    assert cloud is not None  # `prepare` allows it only for points.
    table = _preprocessed(cloud, solved.run)
    names = solved.problem.features or [str(column + 1) for column in range(table.shape[1])]
    axes, has_positions = Axes.of(coordinates), table.min() >= 0

    def fit(block: tuple[int, int]) -> list[FeatureFit]:
        columns = np.asarray(table[:, slice(*block)], np.float64)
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
            for at, name in enumerate(names[slice(*block)])
        ]

    parts = solved.run.map(fit, blocks(table.shape[1], len(table)), counts=True)
    return [feature for part in parts for feature in part]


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

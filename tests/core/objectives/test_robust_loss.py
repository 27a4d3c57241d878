"""The robust loss in the kernels, against its formula."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

from proximap.pairs.dense import Dense
from proximap.pairs.listed import as_listed
from proximap.runtime.layout import by_axis, by_object
from proximap.runtime.run import Run


@pytest.mark.parametrize("dimensions", [1, 2, 3, 5])
@pytest.mark.parametrize("scale", [1e-7, 0.003, 0.2, 1e5])
def test_each_storage_gives_the_loss_and_its_gradient(dimensions, scale):
    random, size = np.random.default_rng(dimensions), 37
    values, weights = (squareform(random.random(size * (size - 1) // 2)) for _ in range(2))
    values[3, 8] = values[8, 3] = np.nan
    dense = Dense.of(values, 1.0, size * (size - 1) // 2 - 1, weights)
    dense, coordinates = replace(dense, loss_scale=scale), random.random((size, dimensions))

    distances = squareform(pdist(coordinates))
    errors = np.nan_to_num(distances - values)
    loss = (weights * scale**2 * np.log1p((errors / scale) ** 2)).sum() / 2
    factors = weights * errors / (1 + (errors / scale) ** 2) / (distances + np.eye(size))
    gradient = (factors[:, :, None] * (coordinates[:, None] - coordinates)).sum(axis=1)

    with Run(1) as run:
        for pairs, precision in ((dense, 1e-11), (as_listed(dense), 1e-11), (dense.narrowed(run), 2e-3)):
            points = by_axis(coordinates, pairs.dtype)
            found = by_axis(0 * coordinates, pairs.dtype)
            assert pairs.evaluate(pairs.work(points), points, found) == pytest.approx(
                loss, precision / 100, 0
            )
            assert np.abs(by_object(found, size) - gradient).max() < precision * np.abs(gradient).max()

"""The lanes of a batch, against plain formulas."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from proximap import Data, Options, evaluate
from proximap.inputs.preparing import prepare
from proximap.inputs.tasks import model_of
from proximap.runtime.run import Run
from proximap.solvers.search.batch import FRESH, Batch
from proximap.solvers.search.recipes import recipe_for
from proximap.solvers.search.state import Search
from tests.core.plain import noisy, stress_of, symmetric


def lanes_of(square, weights, random, **options):
    """Return a fresh batch's maps in the data's units, and their stresses as shares of the norm."""
    with Run(1) as run:
        problem = prepare(Data(square, weights=weights), Options(**options))
        search = Search(model_of(problem, run), problem.options, run, recipe_for)
        maps, stresses = Batch(search).fresh(FRESH, random)
    shares = stresses if search.model.transformed else stresses / search.norm
    return np.moveaxis(maps[: len(square)], 2, 0) * np.float64(search.model.pairs.length), shares


@pytest.mark.parametrize("dimensions", [1, 2, 3, 5])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_each_lane_has_the_stress_of_its_own_map(random, dimensions, is_weighted):
    square, weights = noisy(random, 23, 6), symmetric(random, 23) if is_weighted else None
    maps, shares = lanes_of(square, weights, random, dimensions=dimensions)
    norm = np.sum(np.triu(square**2 * (1 if weights is None else weights), 1))
    np.testing.assert_allclose(shares, [stress_of(each, square, weights)[0] / norm for each in maps], 1e-4)
    assert len({pdist(each).round(6).tobytes() for each in maps}) == len(maps)


@pytest.mark.parametrize(("transform", "slack"), [("interval", 0.01), ("spline", 0.02), ("ordinal", 0.15)])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_the_levels_stand_in_for_the_transform(random, transform, slack, is_weighted):
    square, weights = noisy(random, 40, 6) ** 2, symmetric(random, 40) if is_weighted else None
    maps, shares = lanes_of(square, weights, random, transform=transform)
    real = [evaluate(each, square, weights=weights, transform=transform).stress.stress1 ** 2 for each in maps]
    np.testing.assert_allclose(shares, real, slack)

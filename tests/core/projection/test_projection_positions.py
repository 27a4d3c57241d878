"""New objects on maps with fixed points or the robust loss."""

from dataclasses import asdict, replace

import numpy as np
import pytest
from scipy.optimize import least_squares
from scipy.spatial.distance import cdist

from proximap import Data, InputError, Options, embed, prepare, project

OFFSET = np.array([500_000.0, 4_200_000.0])  # As in UTM.


def partly(truth, count):
    return np.where(np.arange(len(truth))[:, None] < count, truth, np.nan)


@pytest.mark.parametrize(
    ("options", "measure"),
    [
        ({}, lambda metres: metres),
        ({"weighting": "elastic"}, lambda metres: metres),
        ({"loss": "robust"}, lambda metres: metres),
        ({"transform": "spline"}, lambda metres: metres / 1000),
        ({"transform": "interval"}, lambda metres: 3 + metres / 1000),
        ({"transform": "ordinal", "weighting": "sammon"}, lambda metres: np.log1p(metres)),
        ({"transform": "ordinal", "loss": "robust"}, lambda metres: np.log1p(metres)),
    ],
    ids=lambda value: str(value) if isinstance(value, dict) else "",
)
def test_new_objects_land_in_the_frame_of_the_fixed_points(random, options, measure):
    truth = random.uniform(0, 100, (70, 2)) + OFFSET
    measured = measure(cdist(truth, truth[:60])) * (1 - np.eye(70, 60))
    found = embed(measured[:60], fixed=partly(truth[:60], 5), **options)
    errors = np.linalg.norm(project(found, measured[60:]).coordinates - truth[60:], axis=1)
    assert errors.max() < (0.5 if options.get("transform") == "ordinal" else 1e-3)


@pytest.fixture
def robust_map(random):
    truth = random.uniform(0, 40, (120, 2))
    noise = np.triu(random.normal(0, 0.2, (120, 120)), 1)
    return embed(np.abs(cdist(truth, truth) + noise + noise.T), fixed=truth, loss="robust")


def test_bad_ranges_do_not_move_a_new_device(random, robust_map):
    mapped, truth = robust_map.coordinates, random.uniform(0, 40, (150, 2))
    exact = cdist(truth, mapped)
    ranks = exact.argsort(axis=1).argsort(axis=1)
    ranges = np.where(ranks < 10, np.abs(random.normal(exact, 0.2)), np.nan)
    is_bad = (ranks < 10) & (random.permuted(np.tile(np.arange(10), (150, 1)), axis=1) < 2)[
        np.arange(150)[:, None], ranks.clip(max=9)
    ]
    placed = project(robust_map, ranges + is_bad * random.uniform(5, 25, ranges.shape))

    def fit_to_good_ranges(row):
        good = (ranks[row] < 10) & ~is_bad[row]
        return least_squares(lambda at: cdist([at], mapped[good])[0] - ranges[row, good], truth[row]).x

    best = np.linalg.norm([fit_to_good_ranges(row) for row in range(150)] - truth, axis=1)
    errors = np.linalg.norm(placed.coordinates - truth, axis=1)
    assert np.median(errors) < 1.2 * np.median(best)
    assert np.mean(errors < 1) > 0.97


def test_the_position_minimises_the_loss_and_its_stress_stays_squared(random, robust_map):
    mapped, scale = robust_map.coordinates, robust_map.outliers.scale
    ranges = random.normal(cdist([[10, 30]], mapped)[0], 0.2) + 20 * (np.arange(120) < 30)
    placed = project(asdict(robust_map), ranges)
    peer = least_squares(
        lambda at: cdist([at], mapped)[0] - ranges, [10, 30], loss="cauchy", f_scale=scale, ftol=1e-14
    )
    np.testing.assert_allclose(placed.coordinates[0], peer.x, atol=1e-4)
    assert placed.local_stress[0] == pytest.approx(peer.fun @ peer.fun, rel=1e-5)


def test_a_robust_map_needs_its_scale(robust_map):
    row, mapped = np.ones(120), robust_map.coordinates
    source = prepare(Data(cdist(mapped, mapped)), Options(loss="robust"))
    for onto in (
        {"embedding": replace(robust_map, outliers=None)},
        {"coordinates": mapped, "source": source},
    ):
        with pytest.raises(InputError, match=r"needs its `outliers\.scale`"):
            project(**onto, distances=row)
    with pytest.raises(InputError, match="above zero"):
        project(asdict(robust_map) | {"outliers": {"scale": -1}}, row)

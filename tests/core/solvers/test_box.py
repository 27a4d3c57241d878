"""`box_min` and `box_max` on maps with fixed points."""

import numpy as np
import pytest
from scipy.optimize import least_squares
from scipy.spatial.distance import cdist, pdist, squareform

from proximap import InputError, embed, evaluate
from tests.core.plain import codes

CEILING = [None, None, 3]
MODELS = [
    {},
    {"method": "smacof"},
    {"method": "geometric"},
    {"method": "geometric", "search": "global", "init": "random"},
    {"weighting": "elastic"},
    {"loss": "robust"},
    {"loss": "robust", "method": "smacof"},
    {"transform": "interval"},
    {"transform": "spline", "method": "smacof"},
    {"transform": "ordinal", "loss": "robust"},
]


def partly(truth, count):
    return np.where(np.arange(len(truth))[:, None] < count, truth, np.nan)


def room(random, unevenness, *, linked):
    """8 anchors on a ceiling and 20 tags below, with their ranges. `linked` tags also range each other."""
    corners = [[x, y] for x in (0, 5, 10) for y in (0, 5, 10) if (x, y) != (5, 5)]
    anchors = np.c_[corners, 3 + unevenness * random.uniform(-1, 1, 8)]
    truth = np.vstack([anchors, np.c_[random.uniform(1, 9, (20, 2)), random.uniform(0.5, 1.5, 20)]])
    ranges = squareform(np.abs(random.normal(pdist(truth), 0.03)))
    if not linked:
        ranges[8:, 8:] = np.where(np.eye(20), 0, np.nan)
    return truth, ranges


@pytest.mark.parametrize("options", MODELS, ids=str)
@pytest.mark.parametrize("linked", [False, True])
@pytest.mark.parametrize("unevenness", [0, 0.02])
def test_the_box_picks_the_side_of_a_ceiling(random, unevenness, linked, options):
    truth, ranges = room(random, unevenness, linked=linked)
    found = embed(ranges, fixed=partly(truth, 8), dimensions=3, box_max=CEILING, **options)
    np.testing.assert_array_equal(found.coordinates[:8], truth[:8])
    assert np.linalg.norm(found.coordinates - truth, axis=1).max() < 0.6
    assert not {"mirror_ambiguous", "undetermined", "fixed_conflict"}.intersection(codes(found))


@pytest.mark.parametrize(("unevenness", "code"), [(0, "mirror_ambiguous"), (0.02, "undetermined")])
def test_a_box_that_holds_both_sides_leaves_the_warning(random, unevenness, code):
    truth, ranges = room(random, unevenness, linked=False)
    found = embed(ranges, fixed=partly(truth, 8), dimensions=3, box_min=[0, 0, None], box_max=[10, 10, 9])
    assert code in codes(found)


@pytest.mark.parametrize("method", ["auto", "smacof", "geometric"])
@pytest.mark.parametrize("loss", ["linear", "cauchy"])
def test_the_fit_is_scipys_within_the_same_bounds(random, method, loss):
    truth = np.vstack([[[0, 0], [10, 0], [0, 10], [10, 10]], random.uniform(0, 10, (12, 2))])
    ranges, low, high = np.abs(random.normal(pdist(truth), 0.1)), [1.5, -np.inf], [8, 8.5]
    options = {"loss": "robust", "loss_scale": 2} if loss == "cauchy" else {}
    found = embed(
        condensed=ranges, fixed=partly(truth, 4), box_min=[1.5, None], box_max=high, method=method, **options
    )
    peer = least_squares(
        lambda free: pdist(np.vstack([truth[:4], free.reshape(-1, 2)])) - ranges,
        truth[4:].clip(low, high).ravel(),
        bounds=(np.tile(low, 12), np.tile(high, 12)),
        loss=loss,
        f_scale=2,
    ).x.reshape(-1, 2)
    np.testing.assert_allclose(found.coordinates[4:], peer, atol=5e-3)
    assert np.abs(peer - truth[4:].clip(low, high)).max() > 0.1
    assert ((found.coordinates[4:] >= low) & (found.coordinates[4:] <= high)).all()
    assert found.converged
    assert "fixed_conflict" not in codes(found)


@pytest.mark.parametrize("transform", ["interval", "ordinal", "spline"])
def test_no_small_move_within_the_box_lowers_a_transforms_stress(random, transform):
    truth = np.vstack([[[0, 0], [10, 0], [0, 10], [10, 10]], random.uniform(0, 10, (12, 2))])
    given = {"condensed": 500 + 100 * pdist(truth), "transform": transform}
    found = embed(**given, fixed=partly(truth, 4), box_max=[7, 7])
    assert found.coordinates[4:].max() == 7
    for _ in range(30):
        moved = found.coordinates.copy()
        moved[4:] = (moved[4:] + random.normal(0, 0.01, (12, 2))).clip(max=7)
        assert evaluate(coordinates=moved, **given).stress.stress1 >= found.stress.stress1


def test_a_box_that_holds_the_best_map_changes_nothing(random):
    truth = random.random((30, 2))
    given = {"points": truth, "fixed": partly(truth, 4)}
    np.testing.assert_array_equal(embed(**given, box_min=[-1, -1]).coordinates, embed(**given).coordinates)


def test_equal_limits_hold_an_axis(random):
    truth, ranges = room(random, 0, linked=False)
    found = embed(
        ranges, fixed=partly(truth, 8), dimensions=3, box_min=[None, None, 1], box_max=[None, None, 1]
    )
    assert (found.coordinates[8:, 2] == 1).all()


def test_many_points_are_placed_at_their_best_within_the_box(random):
    truth = random.random((5200, 2))
    found = embed(points=truth, fixed=partly(truth, 5150), box_max=[0.7, None]).coordinates
    assert found[5150:, 0].max() == 0.7
    for row in 5150 + np.flatnonzero(truth[5150:, 0] > 0.8):
        wanted = cdist(truth[[row]], truth)[0]
        peer = least_squares(
            lambda at, wanted=wanted: cdist([at], found)[0] - wanted,
            [0.7, truth[row, 1]],
            bounds=(-9, [0.7, 9]),
        )
        np.testing.assert_allclose(found[row], peer.x, atol=0.03)


def test_a_graph_keeps_to_the_box():
    ring = [(node, (node + 1) % 12) for node in range(12)]
    found = embed(edges=ring, fixed={"0": [0, 0], "1": [1, 0]}, box_min=[None, 0], box_max=[None, 2])
    assert (found.coordinates[:, 1].min(), found.coordinates[:, 1].max()) == (0, 2)


TRIANGLE = {"condensed": [3, 4, 5], "fixed": [[0, 0], [3, 0], None]}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"condensed": [3, 4, 5], "box_min": [0, 0]}, "needs `fixed`"),
        (TRIANGLE | {"box_min": [0]}, "each of the 2 axes"),
        (TRIANGLE | {"box_min": [0, 2], "box_max": [None, 1]}, r"`box_min`\[1\] is above"),
        (TRIANGLE | {"box_max": [0, np.nan]}, "a finite number or null"),
        (
            {"edges": [("a", "b"), ("c", "d")], "fixed": {"a": [0, 0]}, "box_min": [0, 0]},
            "several components",
        ),
        ({"preferences": [[1, 2, 3]] * 3, "fixed": [[0, 0], [1, 0], [0, 1]], "box_min": [0, 0]}, "raters"),
    ],
)
def test_refusals(given, message):
    with pytest.raises(InputError, match=message):
        embed(**given)

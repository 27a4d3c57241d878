"""Which projected positions are not to be trusted."""

from dataclasses import asdict

import numpy as np
import pytest
from scipy.optimize import least_squares
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits

from proximap import Data, Doubt, InputError, Options, embed, prepare, project, solve
from tests.core.plain import codes

CEILING = [None, None, 3]
MODELS = [
    {},
    {"method": "classical"},
    {"method": "classical", "correction": "lingoes"},
    {"method": "smacof"},
    {"method": "geometric"},
    {"transform": "ordinal"},
    {"transform": "spline"},
    {"weighting": "elastic"},
    {"loss": "robust"},
]


def doubted(projection, code):
    return [doubt.object for doubt in projection.doubtful if doubt.code == code]


@pytest.fixture
def room(random):
    """8 anchors about on a ceiling, 100 tags below, and their noisy ranges."""
    corners = [[x, y] for x in (0, 7, 14) for y in (0, 5, 10) if (x, y) != (7, 5)]
    anchors = np.c_[corners, random.uniform(2.95, 3.05, 8)]
    tags = np.c_[random.uniform([0, 0], [14, 10], (100, 2)), np.ones(100)]
    return anchors, tags, random.normal(cdist(tags, anchors), 0.1)


def counts_along_gradients(random, count):
    """The last column is a taxon that no sample has."""
    squares = cdist(random.random((count, 2)), random.random((80, 2)), "sqeuclidean")
    return np.c_[random.poisson(30 * np.exp(-squares / 0.05)), np.zeros(count)]


@pytest.mark.parametrize("loss", ["squared", "robust"])
def test_every_tag_under_a_ceiling_is_doubtful(room, loss):
    anchors, _, ranges = room
    placed = project(anchors, ranges, labels=[f"tag {row}" for row in range(100)], loss=loss)
    assert (placed.coordinates[:, 2] > 4).sum() > 10
    assert placed.doubtful == [Doubt(row, "mirror_ambiguous") for row in range(100)]
    assert codes(placed) == ["mirror_ambiguous"]
    assert "'tag 0'" in placed.warnings[0].message


def test_only_the_tags_that_miss_the_low_anchor_are_doubtful(random, room):
    anchors, tags, _ = room
    anchors = np.vstack([anchors, [[7, 5, 0], [2, 2, 0]]])
    ranges = random.normal(cdist(tags, anchors), 0.1).clip(0)
    ranges[:5, 8:] = np.nan
    assert doubted(project(anchors, ranges), "mirror_ambiguous") == [0, 1, 2, 3, 4]


def test_a_box_settles_the_side_only_if_it_excludes_the_other(room):
    anchors, tags, ranges = room
    placed = project(anchors, ranges, box_max=CEILING)
    assert np.linalg.norm(placed.coordinates - tags, axis=1).max() < 0.7
    assert placed.doubtful == placed.warnings == []
    walls = project(anchors, ranges, box_min=[1, 1, None], box_max=[13, 9, None])
    assert len(doubted(walls, "mirror_ambiguous")) == 100


@pytest.mark.parametrize("options", [{}, {"loss": "robust", "loss_scale": 0.5}], ids=str)
def test_a_position_is_scipys_within_the_same_bounds(room, options):
    (anchors, tags, ranges), low, high = room, [0.5, 0.5, 0.8], [13.5, 9.5, 3]
    placed = project(anchors, ranges, box_min=low, box_max=high, **options).coordinates
    assert ((placed >= low) & (placed <= high)).all()
    assert (placed == low).any()
    for position, tag, row in zip(placed, tags, ranges, strict=True):
        peer = least_squares(
            lambda at, row=row: cdist([at], anchors)[0] - row,
            tag.clip(low, high),
            bounds=(low, high),
            loss="cauchy" if options else "linear",
            f_scale=0.5,
            ftol=1e-12,
        )
        np.testing.assert_allclose(position, peer.x, atol=2e-3)


def test_the_box_of_a_map_holds_for_its_projections(room):
    anchors, tags, ranges = room
    found = embed(points=anchors, fixed=anchors, dimensions=3, box_max=CEILING)
    assert np.abs(project(asdict(found), ranges).coordinates - tags).max() < 0.7
    assert project(found, ranges, box_max=[None] * 3).coordinates[:, 2].max() > 4


def test_the_robust_loss_sets_an_echo_aside_on_bare_coordinates(random, room):
    anchors, tags, ranges = room
    echoes = ranges + np.eye(8)[random.integers(8, size=100)] * random.uniform(2, 10, (100, 1))
    plain, robust = (project(anchors, echoes, box_max=CEILING, loss=loss) for loss in ("squared", "robust"))
    assert np.median(np.linalg.norm(plain.coordinates - tags, axis=1)) > 1
    assert np.quantile(np.linalg.norm(robust.coordinates - tags, axis=1), 0.9) < 0.5
    assert not robust.doubtful
    alone = project(anchors, echoes[17], box_max=CEILING, loss="robust")
    np.testing.assert_array_equal(alone.coordinates[0], robust.coordinates[17])


@pytest.mark.parametrize("factor", [1000, 0.001])
@pytest.mark.parametrize(
    "options", [{}, {"loss": "robust"}, {"box_min": [0, 0, 0], "box_max": [14, 10, 3]}], ids=str
)
def test_ranges_in_another_unit_are_far_from_the_map(room, factor, options):
    anchors, _, ranges = room
    ranges[[3, 40]] *= factor
    placed = project(anchors, ranges, **options)
    assert doubted(placed, "far_from_map") == [3, 40]
    assert "object 3, object 40" in placed.warnings[-1].message


@pytest.mark.parametrize("options", MODELS, ids=str)
def test_a_sample_that_shares_nothing_is_far_and_ordinary_ones_are_not(random, options):
    counts = counts_along_gradients(random, 110)
    new = np.vstack([100 * np.eye(81)[80], counts[60:]])
    source = prepare(Data(points=counts[:60]), Options(metric="braycurtis", **options))
    found, distances = solve(source), cdist(new, counts[:60], "braycurtis")
    assert project(found, points=new, source=source).doubtful == [Doubt(0, "far_from_map")]
    assert project(asdict(found), distances).doubtful == [Doubt(0, "far_from_map")]
    assert doubted(project(found, distances * 1000), "far_from_map") == list(range(51))


@pytest.mark.parametrize("options", MODELS[:2], ids=str)
def test_held_out_digits_are_not_doubted(random, options):
    digits = random.permutation(load_digits().data)
    found = embed(points=digits[:200], **options)
    assert len(project(found, points=digits[200:1200], source=digits[:200]).doubtful) <= 5


@pytest.mark.parametrize("method", ["auto", "classical"])
def test_a_point_off_a_map_of_many_points_is_far(random, method):
    points = random.normal(size=(5200, 4)) * [5, 3, 0.5, 0.5]
    new = np.vstack([[0, 0, 20, 0], points[5100:]])
    found = embed(points=points[:5100], method=method)
    assert project(found, points=new, source=points[:5100]).doubtful == [Doubt(0, "far_from_map")]


@pytest.mark.parametrize(
    "options",
    [*MODELS, {"neighbours": 8, "shortest_paths": True}, {"max_distance": 1, "missing_distance": 1}],
    ids=str,
)
def test_a_row_without_a_distance_does_not_fail_the_rest(random, options):
    points = random.random((33, 3))
    square = cdist(points, points[:30])
    onto = {"embedding": embed(square[:30], **options), "source": square[:30]}
    placed = project(**onto, distances=np.insert(square[30:], 1, np.nan, axis=0))
    rest = project(**onto, distances=square[30:])
    np.testing.assert_array_equal(placed.coordinates, np.insert(rest.coordinates, 1, np.nan, axis=0))
    np.testing.assert_array_equal(placed.local_stress, np.insert(rest.local_stress, 1, np.nan))
    assert doubted(placed, "too_few_pairs") == [1]


def test_too_few_distances():
    corner = [[0, 0], [3, 0], [0, 4]]
    placed = project(corner, [[5, 4, 3], [5, None, None], [5, 4, 3]], weights=[[1] * 3, [1] * 3, [0] * 3])
    assert placed.doubtful == [Doubt(1, "too_few_pairs"), Doubt(2, "too_few_pairs")]
    assert np.isnan(placed.coordinates).any(axis=1).tolist() == [False, False, True]
    assert np.isnan(project(corner, [[None] * 3]).coordinates).all()


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        ("classical", {"box_max": [1, 1]}, "takes no `box_max`"),
        ("classical", {"loss": "robust"}, "takes no `loss`"),
        ("auto", {"loss_scale": 1}, "only to loss=robust"),
        ("auto", {"box_min": [0, 0, 0]}, "each of the 2 axes"),
    ],
)
def test_refusals(method, options, message):
    with pytest.raises(InputError, match=message):
        project(embed(condensed=[3, 4, 5], method=method), [1, 2, 3], **options)


def test_a_row_with_a_gap_does_not_fail_the_others_on_a_classical_map(random):
    points = random.normal(size=(14, 2))
    mapped, new = embed(points=points[:10], method="classical"), cdist(points[10:], points[:10])
    expected, new[1, 3] = project(mapped, new).coordinates, np.nan
    expected[1] = np.nan
    found = project(mapped, new)
    np.testing.assert_allclose(found.coordinates, expected)
    assert [(each.object, each.code) for each in found.doubtful] == [(1, "too_few_pairs")]


@pytest.mark.parametrize("method", ["auto", "classical"])
@pytest.mark.parametrize(
    "reading", [{"metric": "cosine"}, {"metric": "correlation"}, {"preprocess": "hellinger"}]
)
def test_an_empty_row_of_features_does_not_fail_the_others(random, method, reading):
    points, new = random.random((20, 5)), random.random((3, 5))
    mapped = embed(points=points, method=method, **reading)
    expected, new[0] = project(mapped, points=new, source=points).coordinates, 0
    expected[0] = np.nan
    found = project(mapped, points=new, source=points)
    np.testing.assert_allclose(found.coordinates, expected)
    assert Doubt(0, "too_few_pairs") in found.doubtful
    with pytest.raises(InputError, match=r"zero|constant"):
        project(mapped, points=new[:1], source=points)


CORRIDOR = [[0, 0, 3], [5, 0, 3], [10, 0, 3], [15, 0, 3], [0, 8, 3], [15, 8, 3]]
HEARD = [[8.31, 4.9, 5.39, 9.17, None, None]]  # By a tag at (7, 4, 1).
FIVE = np.array([[0, 0, 3], [10, 0, 3], [0, 8, 3], [10, 8, 3], [5, 0, 3]])


@pytest.mark.parametrize(
    "box",
    [
        {"box_max": CEILING},
        {"box_min": [0, 0, 0], "box_max": [15, 8, 3]},
        {"box_min": [None, None, 1], "box_max": [None, None, 1]},
    ],
    ids=str,
)
@pytest.mark.parametrize("jitter", [0, 0.01])
def test_a_box_does_not_settle_a_tag_that_hears_only_a_line(random, box, jitter):
    placed = project(random.normal(CORRIDOR, jitter), HEARD, **box)
    assert placed.doubtful == [Doubt(0, "mirror_ambiguous")]


def test_a_box_that_leaves_one_place_of_the_circle_settles_it():
    placed = project(CORRIDOR, HEARD, box_min=[None, 0, 1], box_max=[None, None, 1])
    np.testing.assert_allclose(placed.coordinates, [[7, 4, 1]], atol=0.02)
    assert placed.warnings == []


@pytest.mark.parametrize("scale", [None, 0.12])
def test_an_echo_that_could_be_either_of_two_ranges_is_doubted(scale):
    ranges = [[4.12, 7.55, 10, 9.43, 3.46], [4.12, 7.55, 7, 9.43, 3.46]]
    placed = project(FIVE, ranges, loss="robust", loss_scale=scale, box_max=CEILING)
    assert placed.doubtful == [Doubt(0, "undetermined")]
    np.testing.assert_allclose(placed.coordinates[1], [3, 2, 1], atol=0.02)


@pytest.mark.parametrize("loss", ["squared", "robust"])
def test_the_tags_that_a_box_shuts_out_are_doubted(room, loss):
    anchors, tags, ranges = room
    outside = np.linalg.norm(tags - tags.clip(max=[5, 5, 3]), axis=1)
    shut_out = doubted(project(anchors, ranges, box_max=[5, 5, 3], loss=loss), "outside_box")
    assert set(np.flatnonzero(outside > 1.5)) <= set(shut_out) <= set(np.flatnonzero(outside))


@pytest.mark.parametrize("method", ["auto", "classical"])
@pytest.mark.parametrize(
    ("form", "value", "fault"),
    [
        ("distances", -0.05, "is negative"),
        ("distances", np.inf, "is infinite"),
        ("points", -1, "is negative"),
        ("points", np.nan, "is missing"),
    ],
)
def test_a_value_that_is_not_allowed_fails_only_its_row(random, method, form, value, fault):
    points = random.random((25, 4))
    onto = {"embedding": embed(points=points[:20], preprocess="sqrt", method=method)}
    onto |= {"source": points[:20]} if form == "points" else {}
    new = points[20:] if form == "points" else cdist(points[20:] ** 0.5, points[:20] ** 0.5)
    expected = project(**onto, **{form: new}).coordinates
    new[[0, 3], 2], expected[[0, 3]] = value, np.nan
    given = new.copy()
    placed = project(**onto, **{form: new})
    np.testing.assert_array_equal(placed.coordinates, expected)
    np.testing.assert_array_equal(new, given)
    assert doubted(placed, "invalid_values") == [0, 3]
    assert not doubted(placed, "too_few_pairs")
    assert f"[0][2] {fault}" in placed.warnings[0].message
    with pytest.raises(InputError, match=fault):
        project(**onto, **{form: new[[0, 3]]})

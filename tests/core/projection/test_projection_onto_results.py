"""Projections that are given a whole result, and so follow its model."""

from dataclasses import asdict, replace

import numpy as np
import pytest
from scipy.optimize import least_squares, minimize
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA

from proximap import Data, InputError, Options, Pairs, embed, prepare, project, solve
from tests.core.plain import codes, distances_of, noisy

MODELS = [
    {},
    {"method": "smacof"},
    {"method": "geometric"},
    {"transform": "interval"},
    {"transform": "ordinal"},
    {"transform": "ordinal", "ties": "secondary"},
    {"weighting": "sammon"},
    {"weighting": "elastic", "transform": "interval"},
    {"weighting": "sammon", "transform": "ordinal"},
]
CLASSICAL = [{}, {"origin": 2}, {"correction": "lingoes"}, {"correction": "cailliez", "origin": 1}]


def features(kind, size, random):
    """Points without duplicates, which no projection could tell apart, and their metric."""
    if kind == "digits":
        return load_digits().data[:size], "euclidean"
    if kind == "noise":
        return random.normal(size=(size, 50)), "euclidean"
    if kind == "topics":
        topics = random.normal(size=(20, 64))
        return topics[random.integers(20, size=size)] + random.normal(size=(size, 64)), "cosine"
    counts = random.poisson(
        6 * np.exp(-(cdist(random.random((size, 2)), random.random((60, 2))) ** 2) / 0.015)
    )
    return random.permutation(np.unique(counts[counts.any(axis=1)], axis=0)), "braycurtis"


def share_astray(placed, found):
    """Of the first mapped objects, by over 5% of the map's root mean square radius."""
    errors = np.linalg.norm(placed.coordinates - found.coordinates[: len(placed.coordinates)], axis=1)
    return np.mean(errors > 0.05 * np.sqrt(found.coordinates.var(axis=0).sum()))


@pytest.mark.parametrize("options", MODELS, ids=str)
@pytest.mark.parametrize("kind", ["digits", "noise", "topics", "counts"])
def test_a_maps_own_objects_and_their_near_copies_land_on_their_dots(random, kind, options):
    points, metric = features(kind, 250, random)
    found = embed(points=points, metric=metric, **options)
    assert share_astray(project(found, cdist(points, points, metric)), found) == 0
    near = points * random.normal(1, 0.002, points.shape)
    assert share_astray(project(found, cdist(near, points, metric)), found) < 0.01


@pytest.mark.parametrize("kind", ["noise", "topics", "counts"])
def test_they_do_on_a_map_from_landmarks(random, kind):
    points, metric = features(kind, 7000, random)
    found = solve(source := prepare(Data(points=points), Options(metric=metric)))
    assert "sampled" in codes(found)
    own = points[:600]
    near = own * random.normal(1, 0.002, own.shape)
    for new in ({"points": own}, {"points": near}, {"distances": cdist(own, points, metric)}):
        assert share_astray(project(found, source=source, **new), found) <= 0.002


@pytest.mark.parametrize("dimensions", [1, 2])
def test_they_do_under_heavy_ties_at_a_high_stress(random, dimensions):
    square = np.minimum(noisy(random, 20, 5), 3).round()
    found = embed(square, transform="ordinal", dimensions=dimensions)
    placed = project(found, square)
    assert share_astray(placed, found) == 0
    assert placed.local_stress.sum() / 2 == pytest.approx(found.stress.raw, rel=0.01)


def test_a_range_that_is_small_by_error_makes_no_twin(random):
    anchors = random.normal(size=(200, 2))
    rows = (cdist(random.normal(size=(300, 2)), anchors) + random.normal(0, 0.12, (300, 200))).clip(0)
    for position, row in zip(project(anchors, rows).coordinates, rows, strict=True):
        best = least_squares(
            lambda at, row=row: np.linalg.norm(anchors - at, axis=1) - row, position, xtol=1e-12
        )
        np.testing.assert_allclose(position, best.x, atol=1e-3)


@pytest.mark.parametrize("options", CLASSICAL, ids=str)
def test_a_classical_map_with_duplicates_gives_its_objects_back(random, options):
    copies = [*range(20), 3, 3, 7]
    square = 30 * noisy(random, 20)[np.ix_(copies, copies)]
    found = embed(square, method="classical", **options)
    np.testing.assert_allclose(project(found, square).coordinates, found.coordinates, atol=1e-8)
    np.testing.assert_allclose(project(found, square + 1e-6).coordinates, found.coordinates, atol=1e-4)


@pytest.mark.parametrize("correction", [None, "lingoes", "cailliez"])
def test_new_objects_on_a_classical_map_follow_gowers_formula(random, correction):
    whole = noisy(random, 40)
    found = embed(whole[:30, :30], method="classical", correction=correction)
    constant = found.additive_constant or 0
    squares = (whole + constant) ** 2 if correction == "cailliez" else whole**2 + 2 * constant
    np.fill_diagonal(squares, 0)
    centring = np.eye(30) - 1 / 30
    diagonal = np.diag(-centring @ squares[:30, :30] @ centring / 2)
    expected = (diagonal - squares[30:, :30]) @ found.coordinates / (2 * found.eigenvalues)
    np.testing.assert_allclose(project(found, whole[30:, :30]).coordinates, expected, atol=1e-9)


def test_a_classical_map_from_a_list_of_pairs(random):
    square, (first, second) = noisy(random, 9), np.triu_indices(9, 1)
    found = embed(pairs=Pairs(first, second, square[first, second]), method="classical")
    np.testing.assert_allclose(project(found, square).coordinates, found.coordinates, atol=1e-9)


def test_on_euclidean_points_that_is_pca(random):
    points = random.normal(size=(320, 5)) * [5, 4, 3, 2, 1]
    placed = project(embed(points=points[:300], method="classical"), cdist(points[300:], points[:300]))
    expected = PCA(2).fit(points[:300]).transform(points[300:])
    np.testing.assert_allclose(np.abs(placed.coordinates), np.abs(expected), atol=1e-8)


@pytest.mark.parametrize(
    ("transform", "distort", "tolerance"),
    [
        ("interval", lambda true: 10 + 3 * true, 1e-4),
        ("ordinal", lambda true: np.exp(12 * true), 0.01),
        ("ordinal", lambda true: np.minimum(true, 0.4), 0.01),
        ("ordinal", lambda true: np.ceil(6 * true), 0.06),
    ],
    ids=["line", "steep", "saturated", "ratings"],
)
def test_a_distortion_is_undone_for_new_objects(random, transform, distort, tolerance):
    points, new = random.random((150, 2)), random.uniform(0.1, 0.9, (40, 2))
    found = embed(condensed=distort(pdist(points)), transform=transform, initial=points)
    placed = project(found, distort(cdist(new, points)))
    scale = pdist(points).mean() / pdist(found.coordinates).mean()
    errors = scale * cdist(placed.coordinates, found.coordinates) - cdist(new, points)
    assert np.abs(errors).max() < tolerance


@pytest.mark.parametrize("decimals", [0, 2, 9])
def test_the_curve_is_short_never_falls_and_passes_through_the_disparities(random, decimals):
    found = embed(noisy(random, 300).round(decimals), transform="ordinal", include="shepard")
    values, levels = found.fitted_transform.dissimilarity, found.fitted_transform.disparity
    assert len(values) <= 600
    assert min(np.diff(values).min(), np.diff(levels).min()) >= 0
    pairs, slack = found.shepard, levels[-1] / 128
    assert (pairs.disparity >= np.interp(pairs.dissimilarity - 1e-12, values, levels) - slack).all()
    assert (pairs.disparity <= np.interp(pairs.dissimilarity + 1e-12, values, levels) + slack).all()


@pytest.mark.parametrize("options", [*MODELS[3:], {"method": "classical", "correction": "cailliez"}], ids=str)
def test_a_result_its_json_and_its_source_place_alike_alone_or_in_a_batch(random, options):
    whole = noisy(random, 60).round(1)
    found = solve(source := prepare(Data(whole[:40, :40]), Options(**options)))
    expected = project(found, new := whole[40:, :40]).coordinates
    older = replace(found, gower_offset=None, fitted_transform=None)
    np.testing.assert_array_equal(project(asdict(found), new).coordinates, expected)
    np.testing.assert_array_equal(project(older, new, source=source).coordinates, expected)
    np.testing.assert_array_equal(project(found, new[7:8]).coordinates, expected[7:8])


@pytest.mark.parametrize("options", [*MODELS, {"method": "classical"}], ids=str)
@pytest.mark.parametrize("square", [[[0]], np.zeros((4, 4)), 1 - np.eye(2), 1 - np.eye(3)], ids=len)
def test_the_smallest_and_flattest_maps(options, square):
    found = embed(square, **options)
    np.testing.assert_allclose(project(found, square).coordinates, found.coordinates, atol=0.02)
    assert np.isfinite(project(found, np.add(square, 1)).coordinates).all()


def test_new_values_are_read_as_the_maps_own_were(random):
    points = random.random((21, 2))
    square = distances_of(points)
    found = embed(9 - square[1:, 1:], similarity="complement", missing_values=[-1])
    placed = project(found, np.where(np.arange(20) < 5, -1, 9 - square[:1, 1:]))
    np.testing.assert_allclose(cdist(placed.coordinates, found.coordinates), square[:1, 1:], atol=1e-6)
    assert codes(placed) == []


def test_or_by_options_of_their_own(random):
    points = random.random((21, 2))
    row = (square := distances_of(points))[:1, 1:]
    plain, alike = embed(square[1:, 1:]), embed(9 - square[1:, 1:], similarity="complement")
    for found, values, options in [
        (plain, np.where(row > 0.6, 9999, row), {"missing_values": [9999]}),
        (plain, 5 - row, {"similarity": "complement", "similarity_max": 5}),
        (alike, 9 - row, {"similarity": "complement"}),
        (alike, row, {"similarity": "none"}),
    ]:
        placed = project(found, values, **options)
        np.testing.assert_allclose(cdist(placed.coordinates, found.coordinates), row, atol=1e-6)
    placed = project(plain, square[1:2, 1:] - 1e-9, negatives="zero")
    np.testing.assert_allclose(placed.coordinates, plain.coordinates[:1], atol=1e-6)
    with pytest.raises(InputError, match="Unknown option 'metric'"):
        project(plain, row, metric="cosine")


@pytest.mark.parametrize(
    "options", [*({"method": "classical"} | each for each in CLASSICAL), *MODELS], ids=str
)
def test_distinct_objects_at_zero_are_told_apart(random, options):
    square = noisy(random, 40, 8)
    square[[0, 5, 5, 9, 30, 20], [5, 0, 9, 5, 20, 30]] = 0
    found = embed(square, **options)
    tolerance = 1e-8 if found.options.method == "classical" else 0.03 * found.coordinates.std()
    np.testing.assert_allclose(project(found, square).coordinates, found.coordinates, atol=tolerance)


def test_a_stress_that_overflows_is_refused():
    with pytest.raises(InputError, match="overflows"):
        project([[0], [1e130]], [[1e132, 1]], weights=[1e130, 1e130])


@pytest.mark.parametrize(("weighting", "power"), [(None, 0), ("sammon", 1)])
@pytest.mark.parametrize("shape", [(30,), (4, 30)])
def test_weights_count_as_in_the_formula(random, weighting, power, shape):
    whole, weights = noisy(random, 34, 2), 1e6 * random.random(shape) ** 3
    found, rows = embed(whole[:30, :30], weighting=weighting), whole[30:, :30]
    placed = project(found, rows, weights=weights.tolist())
    for index, own in enumerate(np.broadcast_to(weights, rows.shape) / rows**power):

        def stress(position, row=rows[index], own=own):
            return own @ (np.linalg.norm(found.coordinates - position, axis=1) - row) ** 2

        best = min(minimize(stress, start, method="Nelder-Mead").fun for start in found.coordinates[:5])
        assert placed.local_stress[index] == pytest.approx(stress(placed.coordinates[index]))
        assert placed.local_stress[index] <= best * (1 + 1e-9)


def test_a_pair_of_weight_zero_plays_no_part(random):
    points = random.random((12, 2))
    found = solve(source := prepare(Data(points=points), Options()))
    rows, weights = cdist(new := random.random((1, 2)), points), np.arange(12) > 0
    for given in ({"distances": np.where(weights, rows, -5)}, {"points": new}):
        placed = project(found, weights=weights, source=source, **given)
        np.testing.assert_allclose(cdist(placed.coordinates, found.coordinates), rows, atol=1e-6)
        assert codes(placed) == []


SQUARE = squareform([3, 5, 4.5, 4, 5.5, 2])


@pytest.mark.parametrize(
    ("options", "weights", "message"),
    [
        ({}, [1, 1], "2 columns"),
        ({}, [[1] * 4] * 2, "2 rows for 4"),
        ({}, [1, 1, -1, 1], "negative"),
        ({}, [1, 1, None, 1], "is missing"),
        ({"method": "classical"}, [1] * 4, "takes no `weights`"),
    ],
)
def test_bad_weights_are_refused(options, weights, message):
    with pytest.raises(InputError, match=message):
        project(embed(SQUARE, **options), SQUARE, weights=weights)


@pytest.mark.parametrize(
    ("options", "damage", "message"),
    [
        ({}, {"options": None}, "needs `coordinates` and `options`"),
        ({}, {"options": {"method": "best"}}, "embedding.options"),
        ({}, {"labels": ["a", "a", "b", "c"]}, "4 different names"),
        ({"method": "classical"}, {"gower_offset": None}, "lacks `gower_offset`"),
        ({"method": "classical"}, {"gower_offset": [1]}, "2 numbers"),
        ({"method": "classical"}, {"gower_offset": [1, None]}, "finite"),
        ({"method": "classical"}, {"options": {"method": "classical", "origin": 4}}, "below 4"),
        ({"method": "classical", "correction": "lingoes"}, {"additive_constant": None}, "additive_constant"),
        ({"transform": "ordinal"}, {"fitted_transform": None}, "lacks `fitted_transform`"),
        (
            {"transform": "ordinal"},
            {"fitted_transform": {"dissimilarity": [2, 1], "disparity": [1, 2]}},
            "rising",
        ),
    ],
)
def test_a_damaged_result_is_refused(options, damage, message):
    with pytest.raises(InputError, match=message):
        project(asdict(embed(SQUARE, **options)) | damage, SQUARE)


def test_the_source_must_be_the_maps_own(random):
    points = random.random((9, 3))
    with pytest.raises(InputError, match="another `metric`"):
        project(
            embed(points=points, metric="cosine"),
            points=points,
            source=prepare(Data(points=points), Options()),
        )

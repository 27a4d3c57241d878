"""The fast paths for wide rows, float32 and degrees give the plain formulas' answers."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist, pdist
from sklearn.metrics.pairwise import haversine_distances

import proximap as pm
from proximap.inputs.geography import latitude_column
from proximap.runtime.run import Run

RADIUS = 6371.0088


def cloud_of(points, **options):
    return pm.prepare(pm.Data(points=points), pm.Options(**options)).cloud


def square_of(points, chosen=slice(None), threads=1, **options):
    with Run(threads) as run:
        return cloud_of(points, **options).square(chosen, run)[0]


def wide_tables(random):
    sparse = random.lognormal(0, 2, (300, 70)) * (random.random((300, 70)) < 0.15)
    sparse[:, 0] += 0.1
    sparse[7], sparse[280], sparse[9] = sparse[3], sparse[3], sparse[4] * (1 + 1e-7 * random.random(70))
    return {
        "sparse": sparse,
        "signed": random.normal(size=(300, 70)),
        "far from zero": random.random((300, 70)) + 1e4,
        "tight clusters": sparse[np.arange(300) % 3] + 1e-3 * random.random((300, 70)),
    }


@pytest.mark.parametrize(
    "metric", ["euclidean", "manhattan", "braycurtis", "jaccard", "cosine", "correlation"]
)
@pytest.mark.parametrize("kind", ["sparse", "signed", "far from zero", "tight clusters"])
def test_wide_rows_follow_scipy(random, metric, kind):
    points = wide_tables(random)[kind]
    rows = points != 0 if metric == "jaccard" else points
    expected = cdist(rows, rows, "cityblock" if metric == "manhattan" else metric)
    found = square_of(points, metric=metric)
    # scipy's own angles are exact only to the rounding of 1.
    np.testing.assert_allclose(found, expected, rtol=1e-11, atol=1e-14 if metric.startswith("co") else 0)
    np.testing.assert_array_equal(found, found.T)
    np.testing.assert_array_equal(found, square_of(points, threads=2, metric=metric))
    assert not found[cdist(points, points, "chebyshev") == 0].any()


@pytest.mark.parametrize("metric", ["braycurtis", "jaccard", "manhattan", "euclidean"])
def test_ties_between_whole_counts_stay_exact(random, metric):
    counts = random.poisson(0.05, (90, 60)).astype(float)
    counts[:2] = 0
    rows = counts != 0 if metric == "jaccard" else counts
    expected = np.nan_to_num(cdist(rows, rows, "cityblock" if metric == "manhattan" else metric))
    np.testing.assert_array_equal(square_of(counts, metric=metric), expected)


def test_a_huge_constant_column_does_not_overflow(random):
    points = random.random((40, 60)) * 1e-100
    expected = cdist(points, points)
    np.testing.assert_allclose(square_of(np.column_stack([points, np.full(40, 1e100)])), expected, rtol=1e-11)


@pytest.mark.parametrize(
    "options", [{"metric": "cosine"}, {"standardize": True}, {"method": "classical"}], ids=str
)
def test_few_float32_rows_give_the_map_of_the_same_numbers_in_float64(random, options):
    points = random.normal(size=(60, 50)).astype(np.float32)
    expected = pm.embed(points=points.astype(float), **options).coordinates
    np.testing.assert_array_equal(pm.embed(points=points, **options).coordinates, expected)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "correlation"])
@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1, 10), (1, 1e4), (1e30, 0), (1e-30, 0)])
def test_many_float32_rows_keep_four_digits(random, metric, scale, offset):
    points = ((random.normal(size=(5001, 50)) + offset) * scale).astype(np.float32)
    points[1] = points[0]
    exact = points[:100].astype(float)
    # Far from zero, an angle is only as exact as the float32 data itself.
    rtol = 1e-2 if offset > 100 and metric != "euclidean" else 5e-4
    found = square_of(points, slice(100), metric=metric)
    np.testing.assert_allclose(
        found, cdist(exact, exact, metric), rtol=rtol, atol=1e-15 * (metric != "euclidean")
    )
    assert found[0, 1] == 0


def test_float32_embeddings_are_never_copied_whole(random):
    points = random.standard_normal((6000, 1536), np.float32)
    tracemalloc.start()
    cloud = cloud_of(points, metric="cosine")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.shares_memory(cloud.points, points)
    assert cloud.features(points[:2]).dtype == np.float32
    assert peak < points.nbytes / 4


@pytest.mark.parametrize(("value", "words"), [(np.inf, "is infinite"), (np.nan, "is missing")])
def test_float32_is_checked_too(value, words):
    with pytest.raises(pm.InputError, match=rf"\[1\]\[0\] {words}"):
        pm.embed(points=np.array([[1, 2], [value, 3], [4, 4]], np.float32))


def test_haversine_follows_scikit_learn(random):
    places = np.column_stack([random.uniform(-90, 90, 80), random.uniform(-180, 360, 80)])
    places[1] = places[0] + 1e-5
    places[3] = -places[2, 0], places[2, 1] - 180
    expected = RADIUS * haversine_distances(np.radians(places))
    np.testing.assert_allclose(square_of(places, metric="haversine"), expected, rtol=1e-7, atol=1e-9)


def test_one_place_under_two_names_is_at_distance_zero():
    found = square_of([[90, 10], [90, -70], [5, 180], [5, -180]], metric="haversine")
    assert found[0, 1] == found[2, 3] == 0
    assert found[0, 2] == pytest.approx(RADIUS * np.radians(85))


@pytest.mark.parametrize(
    ("names", "column"),
    [
        ("lon lat", 1),
        ("LNG LAT", 1),
        ("decimalLongitude decimalLatitude", 1),
        ("stop_lon stop_lat", 1),
        ("X Y", 1),
        ("lon_y lat_y", 1),
        ("lat_x lon_x", 0),
        ("Latitude Longitude", 0),
        ("x1 x2", 0),
        ("colony plate", 0),
    ],
)
def test_names_tell_which_column_is_latitude(names, column):
    assert latitude_column(names.split()) == column


def test_longitude_may_come_first_if_it_is_named():
    towns = np.array([[48.86, 2.35], [51.51, -0.13], [50.85, 4.35]])
    found = pm.embed(points=pd.DataFrame(towns[:, ::-1], columns=["lon", "lat"]), metric="haversine")
    expected = RADIUS * haversine_distances(np.radians(towns))[np.triu_indices(3, 1)]
    np.testing.assert_allclose(pdist(found.coordinates), expected, rtol=1e-6)


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"points": [[0, 0], [139.7, 35.7]]}, r"\[1\]\[0\] is no latitude"),
        ({"points": [[0, 0], [35.7, 139.7]], "features": ["lon", "lat"]}, r"\[1\]\[1\] is no latitude"),
        ({"points": [[0, 0], [1, 4000]]}, "is no longitude"),
        ({"points": [[0, 0, 1], [1, 4, 1]]}, "takes two columns"),
        ({"points": [[0], [1]]}, "takes two columns"),
        ({"points": [[0, 0], [1, 4]], "standardize": True}, "destroy the degrees"),
        ({"points": [[0, 1], [1, 4]], "preprocess": ["sqrt"]}, "destroy the degrees"),
    ],
)
def test_haversine_refuses_what_is_not_degrees(given, words):
    with pytest.raises(pm.InputError, match=words):
        pm.embed(**given, metric="haversine")

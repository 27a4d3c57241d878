"""Categories and gaps among features, against R 4 (`dist`, `cor`, `daisy`, `vegdist`), scipy and loops."""

import tracemalloc
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform

import proximap as pm
from proximap.inputs.categories import codes_of
from proximap.metrics import METRICS
from proximap.runtime.run import Run
from tests.core.plain import assert_same_shape, codes

N = np.nan
GAPPY = np.array([[1.2, 30, 0.4, 0, 7], [2.5, N, 0.9, 3, 1], [0.7, 12, 0.1, 2, N], [3.1, 55, N, N, 4]])
FROM_R = [
    ({}, [7.65996084, 20.2589486, 32.5988241, 2.85189995, 4.83735465, 68.0947869]),
    ({"metric": "manhattan"}, [13.5, 26, 49.8333333, 6, 9, 113.5]),
    ({"metric": "chebyshev"}, [6, 18, 25, 1.8, 3, 43]),
    ({"metric": "canberra"}, [3.10745842, 2.86466165, 1.68117564, 2.60416667, 1.76785714, 3.18342498]),
    ({"metric": "jaccard"}, [0.25, 0.25, 0, 0, 0, 0]),
    (
        {"metric": "minkowski", "p": 3},
        [6.74345044, 19.3989424, 29.6621724, 2.30459071, 4.08245527, 58.3633609],
    ),
    ({"metric": "correlation"}, [1.53352881, 0.0131624315, 0.0155199779, 0.123985666, 2, 0]),
    ({"metric": "braycurtis"}, [0.675, 0.448275862, 0.298105683, 0.391304348, 0.339622642, 0.641242938]),
    ({"standardize": True}, [3.66536425, 1.987868, 2.95682139, 3.40455201, 1.79564642, 4.63702218]),
]
BIRDS = pd.DataFrame(
    {
        "mass": [12, 30, N, 25, 90],
        "diet": ["seed", "insect", "fish", None, "insect"],
        "size": pd.Categorical(["S", "M", "XL", "S", None], ["S", "M", "L", "XL"], ordered=True),
        "ring": pd.Categorical([1, 2, 7, 1, 2]),
        "legs": 2,
    }
)
DAISY = [0.512820513, 0.75, 0.0416666667, 0.75, 2 / 3, 0.349358974, 0.192307692, 2 / 3, 2 / 3, 0.611111111]
SKIPPING = [name for name, metric in METRICS.items() if metric.gapped]


def distances_of(points, features=None, threads=1, **options):
    cloud = pm.prepare(pm.Data(points=points, features=features), pm.Options(**options)).cloud
    with Run(threads) as run:
        return squareform(cloud.square(slice(None), run)[0])


def traits(random, size, gaps=0.1):
    place = random.random((size, 2))
    frame = pd.DataFrame(
        {
            "mass": 400 * place[:, 0],
            "wing": place[:, 1] - 3,
            "diet": np.array(["seed", "insect", "fish"])[(3 * place[:, 0]).astype(int)],
            "nest": np.where(place[:, 1] > 0.5, "cup", "hole"),
        }
    )
    return frame.mask((random.random(frame.shape) < gaps) & (frame.columns != "mass"))


def plain_gower(rows, mapped):
    """From each of `rows` to each of `mapped`, in the ranges of `mapped`."""
    terms = []
    for name in mapped:
        own, other = rows[name].to_numpy()[:, None], mapped[name].to_numpy()
        term = (
            np.abs(own - other) / (np.nanmax(other) - np.nanmin(other))
            if other.dtype == float
            else own != other
        )
        terms.append(np.where(pd.isna(own) | pd.isna(other), N, term))
    return np.nanmean(terms, axis=0)


@pytest.mark.parametrize(("options", "expected"), FROM_R)
def test_skipped_gaps_follow_r(options, expected):
    np.testing.assert_allclose(distances_of(GAPPY, gaps="skip", **options), expected, 1e-8, 1e-15)


def test_gower_follows_daisy():
    np.testing.assert_allclose(distances_of(BIRDS, metric="gower"), DAISY, 1e-8)
    assert pm.embed(points=BIRDS, metric="gower").options.categorical == ("diet", "ring")
    coded = np.column_stack(
        [BIRDS.mass, [1, 2, 3, N, 2], [0, 1, 3, 0, N], [0.1, 0.2, 0.7, 0.1, 0.2], BIRDS.legs]
    )
    np.testing.assert_allclose(distances_of(coded, metric="gower", categorical=["2", "4"]), DAISY, 1e-8)


@pytest.mark.parametrize("features", [["legs", "ring", "size", "diet", "mass"], list("abcde")])
def test_a_frames_types_follow_columns_that_are_ordered_or_renamed(features):
    np.testing.assert_allclose(distances_of(BIRDS, features, metric="gower"), DAISY, 1e-8)


def test_a_text_column_that_is_not_chosen_needs_no_metric_for_categories():
    assert distances_of(BIRDS, ["legs"]).max() == 0


def test_hamming_maps_a_sorting_task():
    sorts = pd.DataFrame(
        [["sweet", "A", "red", "light"], ["sweet", "A", "red", "heavy"], ["dry", "a", "red", None]]
    )
    assert distances_of(sorts[:2], metric="hamming") == [0.25]
    np.testing.assert_allclose(distances_of(sorts, metric="hamming", gaps="skip"), [0.25, 2 / 3, 2 / 3])


@pytest.mark.parametrize("metric", ["canberra", "sqeuclidean", "cityblock"])
@pytest.mark.parametrize("width", [3, 70])
@pytest.mark.parametrize("unit", [1e-30, 1, 1e30])
def test_metrics_follow_scipy(random, metric, width, unit):
    points = unit * random.normal(size=(60, width)) * (random.random((60, width)) < 0.6)
    np.testing.assert_allclose(distances_of(points, metric=metric), pdist(points, metric), 1e-11)


@pytest.mark.parametrize("metric", sorted(set(SKIPPING) - {"gower"}))
@pytest.mark.parametrize("width", [12, 60])
def test_skipping_is_scipy_on_the_shared_columns(random, metric, width):
    points = random.integers(0, 50, (30, width)) * (random.random((30, width)) < 0.9) * 1.0
    np.testing.assert_allclose(
        distances_of(points, metric=metric, gaps="skip"), distances_of(points, metric=metric), 1e-10
    )
    points[random.random(points.shape) < 0.15] = N
    power = {
        "euclidean": 0.5,
        "minkowski": 0.5,
        "manhattan": 1,
        "cityblock": 1,
        "sqeuclidean": 1,
        "canberra": 1,
    }
    expected = []
    for pair in map(np.array, combinations(points, 2)):
        shared = pair[:, ~np.isnan(pair).any(axis=0)]
        distance = pdist(
            shared != 0 if metric == "jaccard" else shared, metric.replace("manhattan", "cityblock")
        )
        expected.append(distance[0] * (width / shared.shape[1]) ** power.get(metric, 0))
    np.testing.assert_allclose(distances_of(points, metric=metric, gaps="skip"), expected, 1e-10)


def test_many_rows_give_the_same_on_any_threads(random):
    frame = traits(random, 700)
    found = distances_of(frame, metric="gower", threads=2)
    np.testing.assert_allclose(squareform(found), plain_gower(frame, frame), atol=1e-14)
    np.testing.assert_array_equal(found, distances_of(frame, metric="gower"))


def test_gaps_may_be_zeros_or_marked_and_the_table_is_not_changed():
    given, marked = GAPPY.copy(), np.nan_to_num(GAPPY, nan=-9)
    np.testing.assert_allclose(distances_of(given, gaps="zero"), pdist(np.nan_to_num(GAPPY)))
    np.testing.assert_allclose(distances_of(marked, gaps="skip", missing_values=[-9]), FROM_R[0][1], 1e-8)
    np.testing.assert_array_equal(given, GAPPY)
    assert marked.min() == -9
    np.testing.assert_allclose(
        distances_of(GAPPY, gaps="skip", preprocess=["sqrt"]), distances_of(np.sqrt(GAPPY), gaps="skip")
    )


def test_rows_that_share_no_column_are_a_missing_pair(random):
    points = random.random((12, 4))
    points[0, :2] = points[1, 2:] = N
    expected = distances_of(points, gaps="skip")
    expected[0] = N
    options = {"gaps": "skip", "include": ["stability", "significance", "features"], "replicates": 3}
    found = pm.embed(points=points, **options)
    assert "missing_pairs" in codes(found)
    assert pm.evaluate(condensed=expected, coordinates=found).stress.raw == pytest.approx(found.stress.raw)
    with pytest.raises(pm.InputError, match="needs every pair, but 1 are missing"):
        pm.embed(points=points, gaps="skip", method="classical")
    filled = pm.embed(points=points, gaps="skip", method="classical", missing_distance=1)
    assert_same_shape(
        filled.coordinates,
        pm.embed(condensed=np.nan_to_num(expected, nan=1), method="classical").coordinates,
        1e-8,
    )
    placed = pm.project(found, points=points[:1], source=pm.Data(points=points))
    np.testing.assert_allclose(placed.coordinates[0], found.coordinates[0], atol=0.02)


@pytest.mark.parametrize(
    "options",
    [
        {"method": "classical"},
        {"method": "classical", "correction": "cailliez"},
        {"method": "smacof"},
        {"method": "geometric"},
        {"transform": "ordinal"},
        {"neighbours": 12, "shortest_paths": True},
    ],
)
def test_every_method_maps_and_projects_as_it_does_the_distances(random, options):
    frame, new = traits(random, 40), traits(random, 5)
    new.loc[0, ["mass", "diet"]] = 450, "nectar"
    found = pm.embed(points=frame, metric="gower", **options)
    square = plain_gower(frame, frame)
    scoring = {name: value for name, value in options.items() if name not in ("method", "correction")}
    if "correction" not in options:
        for data in ({"distances": square}, {"points": frame, "metric": "gower"}):
            assert pm.evaluate(**data, coordinates=found, **scoring).stress.raw == pytest.approx(
                found.stress.raw
            )
    plain = pm.embed(square, **options)
    assert found.stress.stress1 == pytest.approx(plain.stress.stress1, rel=0.02)
    placed = pm.project(found, points=new[new.columns[::-1]], source=frame)
    expected = pm.project(found, plain_gower(new, frame), source=pm.Data(points=frame))
    np.testing.assert_allclose(placed.coordinates, expected.coordinates, atol=1e-5)
    alone = pm.project(found, points=new.loc[0], source=frame)
    np.testing.assert_allclose(alone.coordinates[0], placed.coordinates[0], atol=1e-5)


def test_a_new_row_that_cannot_be_compared_fails_alone(random):
    frame = traits(random, 20, gaps=0)
    found = pm.embed(points=frame, metric="gower")
    new = frame[:3].assign(wing=["-2.5", None, "long"])
    new.loc[1] = None
    placed = pm.project(found, points=new, source=frame)
    assert np.isnan(placed.coordinates).any(axis=1).tolist() == [False, True, True]
    with pytest.raises(pm.InputError, match="is text, but the mapped objects have numbers"):
        pm.project(found, points=new[2:], source=frame)
    with pytest.raises(pm.InputError, match="neither a feature nor a variable"):
        pm.project(found, points=np.ones((1, 4)), source=np.ones((20, 4)))


def test_new_points_have_their_gaps_read_as_the_maps_were():
    found = pm.embed(points=GAPPY, gaps="zero")
    placed = pm.project(found, points=GAPPY, source=GAPPY)
    np.testing.assert_allclose(placed.coordinates, found.coordinates, atol=0.05)


@pytest.mark.parametrize("metric", ["gower", "canberra", "sqeuclidean"])
def test_many_points_need_no_matrix(random, metric):
    frame = traits(random, 12_000)
    frame = frame if metric == "gower" else frame[["mass", "wing"]].fillna(0)
    pm.embed(points=frame[:5001], metric=metric, threads=1, max_iterations=1)  # Compiling takes memory too.
    tracemalloc.start()
    found = pm.embed(points=frame, metric=metric, threads=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * len(frame) ** 2 / 2
    assert found.stress.stress1 < 0.35
    placed = pm.project(found, points=frame[:20], source=frame)
    gaps = np.linalg.norm(placed.coordinates - found.coordinates[:20], axis=1)
    assert np.median(gaps) < 0.01 * found.coordinates.std()


def test_many_points_warn_of_pairs_without_a_shared_column(random):
    points = random.random((5001, 2))
    points[:100, 0] = points[100:200, 1] = N
    found = pm.embed(points=points, gaps="skip", max_iterations=5)
    assert "missing_pairs" in codes(found)
    assert np.isfinite(found.coordinates).all()


@pytest.mark.parametrize("metric", SKIPPING)
def test_replicates_and_arrows_take_gaps(random, metric):
    points = np.round(1 + 30 * random.random((25, 2)) @ random.random((2, 8))) * (
        random.random((25, 8)) < 0.8
    )
    points[random.random(points.shape) < 0.1] = N
    parts = ["stability", "significance", "features", "quality", "shepard", "dimension_scan"]
    found = pm.embed(points=points, metric=metric, gaps="skip", include=parts, replicates=4)
    assert np.isfinite(found.stability.covariances).all()
    for column, fit in zip(points.T, found.features, strict=True):
        known = ~np.isnan(column)
        design = np.column_stack([np.ones(known.sum()), found.coordinates[known]])
        left = np.linalg.lstsq(design, column[known])[1][0]
        assert fit.r2 == pytest.approx(1 - left / known.sum() / column[known].var())


def test_categories_get_no_arrow_and_stay_categories_in_replicates(random):
    frame = traits(random, 30)
    options = {"metric": "gower", "include": ["features", "stability", "significance"], "replicates": 19}
    found = pm.embed(points=frame, **options)
    assert [fit.direction is None for fit in found.features] == [False, False, True, True]
    assert found.significance.p == 0.05
    renamed = pm.embed(points=frame.replace({"seed": "1", "insect": "900"}), **options)
    np.testing.assert_array_equal(renamed.stability.covariances, found.stability.covariances)


def test_codes_depend_on_the_text_alone():
    found = codes_of(["seed", None, "Seed", "seed", "7", "07", "nan", "2.5"])
    assert found[0] == found[3] == codes_of(["seed"])[0]
    assert np.isnan(found).tolist() == [False, True, *[False] * 6]
    assert (found[4], found[7], len(set(found[2:]))) == (7, 2.5, 6)
    assert [name for name, each in METRICS.items() if each.takes_categories] == ["hamming", "gower"]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"points": GAPPY}, r"\[1\]\[1\] is missing.*gaps=zero.*gaps=skip"),
        ({"points": GAPPY, "metric": "gower", "preprocess": ["relative"]}, "is missing.*gaps=zero"),
        ({"points": GAPPY, "gaps": "skip", "preprocess": ["hellinger"]}, "cannot skip gaps"),
        ({"points": -GAPPY, "gaps": "skip", "preprocess": ["sqrt"]}, "is negative"),
        ({"points": GAPPY, "gaps": "skip", "metric": "haversine"}, "needs every column"),
        ({"points": [[1, 2], [N, N]], "gaps": "skip"}, "too few values for object 1"),
        ({"points": [[1, 2, 3], [N, 4, 4]], "gaps": "skip", "metric": "correlation"}, "is constant"),
        ({"condensed": [1], "gaps": "zero"}, "only to `points`"),
        ({"points": BIRDS, "gaps": "skip"}, "'diet'.*metric=gower or metric=hamming"),
        ({"points": [[1], [2]], "categorical": ["1"]}, "'1' holds categories.*metric=gower"),
        ({"points": BIRDS, "metric": "gower", "categorical": ["Mass"]}, "'Mass', which is neither"),
        ({"points": BIRDS, "metric": "gower", "preprocess": ["sqrt"]}, "Leave `preprocess` out"),
        ({"points": BIRDS, "metric": "gower", "standardize": True}, "Leave `standardize` out"),
        ({"points": BIRDS.assign(mass=[1, 2, "n.d.", 4, 5]), "metric": "gower"}, "'mass'.*not hold numbers"),
    ],
)
def test_refusals(given, message):
    with pytest.raises(pm.InputError, match=message):
        pm.embed(**given)

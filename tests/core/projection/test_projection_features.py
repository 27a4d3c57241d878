"""New points' columns are matched to the mapped points' by name."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

from proximap import Data, InputError, Options, prepare, project, solve
from proximap.projection.near_copies import NearCopies
from proximap.runtime.run import Run
from tests.core.plain import codes

TAXA = [f"taxon {number}" for number in range(60)]


def map_of(points, features=None, **options):
    source = prepare(Data(points=points, features=features), Options(**options))
    return {"embedding": solve(source), "source": source}


@pytest.fixture
def counts(random):
    return pd.DataFrame(random.poisson(1.0, (44, 60)), [f"site {number}" for number in range(44)], TAXA)


def test_every_form_of_a_named_table_gives_one_answer(random, counts):
    onto, new = map_of(counts[:40].to_numpy(), TAXA, metric="braycurtis"), counts[40:]
    expected = project(**onto, points=new.to_numpy()).coordinates
    shuffled = new.sample(frac=1, axis=1, random_state=random)
    without_zeros = {site: dict(row[row > 0]) for site, row in shuffled.iterrows()}
    for given in (
        {"points": shuffled},
        {"points": without_zeros},
        {"points": shuffled.to_numpy(), "features": list(shuffled), "labels": list(new.index)},
    ):
        placed = project(**onto, **given)
        np.testing.assert_array_equal(placed.coordinates, expected)
        assert (placed.labels, placed.warnings) == (list(new.index), [])
    for one in (shuffled.iloc[1], without_zeros["site 41"]):
        np.testing.assert_array_equal(project(**onto, points=one).coordinates, expected[1:2])
    chosen = project(**onto, points=shuffled.assign(depth=9).iloc[1], features=TAXA)
    np.testing.assert_array_equal(chosen.coordinates, expected[1:2])


@pytest.mark.parametrize(
    "options",
    [
        {"metric": "braycurtis"},
        {"metric": "jaccard"},
        {"metric": "braycurtis", "preprocess": ["relative"], "method": "classical"},
        {"preprocess": ["hellinger"], "method": "classical"},
        {"metric": "cosine", "preprocess": ["log1p"]},
        {"metric": "manhattan", "preprocess": ["presence"]},
        {"metric": "chebyshev", "preprocess": ["sqrt"]},
        {"metric": "minkowski", "p": 3, "preprocess": ["sqrt"]},
    ],
    ids=str,
)
def test_counts_are_placed_as_if_both_tables_had_every_feature(counts, options):
    counts.iloc[:40, 55:] = counts.iloc[40:, :6] = 0
    expected = project(**map_of(counts[:40], **options), points=counts[40:])
    placed = project(**map_of(counts.iloc[:40, :55], **options), points=counts.iloc[40:, :5:-1])
    np.testing.assert_allclose(placed.coordinates, expected.coordinates, atol=1e-5)
    np.testing.assert_allclose(placed.local_stress, expected.local_stress, rtol=1e-5)
    assert not placed.warnings


@pytest.mark.parametrize("method", ["auto", "classical"])
def test_so_they_are_on_a_map_of_many_points(random, method):
    counts = pd.DataFrame(
        random.poisson(random.gamma(2, 2, (5104, 1)) ** np.linspace(0, 1, 8)) + 1, columns=TAXA[:8]
    )
    counts.iloc[:5100, 6:] = 0
    options = {"preprocess": ["hellinger"], "method": method}
    wide = map_of(counts[:5100], **options)
    narrow = prepare(Data(points=counts.iloc[:5100, :6]), Options(**options))
    expected = project(**wide, points=counts[5100:])
    placed = project(wide["embedding"], source=narrow, points=counts[5100:])
    np.testing.assert_allclose(placed.coordinates, expected.coordinates, atol=1e-6)


@pytest.mark.parametrize("steps", [["clr"], ["wisconsin"]])
def test_new_features_that_cannot_count_are_named(counts, steps):
    onto = map_of(counts.iloc[:40, :55], preprocess=steps)
    placed = project(**onto, points=counts[40:])
    np.testing.assert_array_equal(
        placed.coordinates, project(**onto, points=counts.iloc[40:, :55]).coordinates
    )
    assert codes(placed) == ["unmatched_features"]
    assert "'taxon 55'" in placed.warnings[0].message


def test_names_that_mostly_differ_or_cannot_be_checked_are_told(counts):
    renamed = counts[40:].rename(columns=dict(zip(TAXA[5:], map(str.upper, TAXA[5:]), strict=True)))
    placed = project(**map_of(counts[:40], metric="jaccard"), points=renamed)
    assert codes(placed) == ["unmatched_features", "far_from_map"]
    assert codes(project(**map_of(counts[:40].to_numpy()), points=counts[40:])) == ["unmatched_features"]


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"points": [[1, 2]], "features": ["a", "b"]}, "No feature of `points`"),
        ({"points": [[1, 2]], "features": TAXA[:3]}, "3 names for the 2 columns"),
        ({"points": [[1, 2]], "features": [TAXA[0]] * 2}, "must be unique"),
        ({"points": [[1, 2]]}, "has 2 features, but the mapped objects have 60"),
        ({"points": [[1, -2]], "features": [TAXA[3], TAXA[9]]}, r"\[0\]\[1\] is negative"),
        ({"points": [[0, 0]], "features": TAXA[:2], "labels": ["new"]}, "zero for 'new'"),
        ({"points": [[1, 2]], "features": TAXA[:2], "labels": ["a", "b"]}, "2 entries for 1 objects"),
        ({"distances": [[1] * 60]}, "input=points"),
        ({"distances": {TAXA[0]: 1}}, "input=points"),
        ({"distances": [[1] * 44], "features": TAXA}, "names the columns of `points`"),
    ],
)
def test_refusals(counts, given, words):
    with pytest.raises(InputError, match=words):
        project(**map_of(counts, preprocess=["hellinger"], method="classical"), **given)


@pytest.mark.parametrize("mapped_names", [None, ["lat", "lon"], ["Longitude", "Latitude"]])
def test_degrees_go_by_their_names(random, mapped_names):
    towns = random.uniform([45, 0], [55, 20], (12, 2))
    order = [1, 0] if mapped_names and mapped_names[0] == "Longitude" else [0, 1]
    onto = map_of(towns[:, order], mapped_names, metric="haversine")
    for given in (
        {"points": towns[:3, order]},
        {"points": towns[:3], "features": ["lat", "lon"]},
        {"points": towns[:3, ::-1], "features": ["lon", "lat"]},
    ):
        placed = project(**onto, **given)
        np.testing.assert_allclose(placed.coordinates, onto["embedding"].coordinates[:3], atol=0.5)
        assert not placed.warnings


@pytest.mark.parametrize("options", [{"metric": "cosine"}, {"metric": "braycurtis"}, {}], ids=str)
def test_a_wide_row_is_placed_alike_in_any_batch(random, options):
    points = random.random((100, 70))
    onto = map_of(points[:60], **options)
    batch = project(**onto, points=points[55:]).coordinates
    np.testing.assert_array_equal(project(**onto, points=points[66:67]).coordinates, batch[11:12])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_copies_and_near_copies_are_found_among_many_points(random, dtype):
    points = random.normal(size=(20_000, 64)).astype(dtype)
    points[10_000:14_000] = points[0]
    cloud = prepare(Data(points=points), Options(metric="cosine")).cloud
    with Run(1) as run:
        index = NearCopies.of(cloud, run)
    for noise in (0, 0.02):
        new = points[::100] + noise * random.normal(size=(200, 64))
        found = points[[index.find(row) for row in cloud.features(new)]]
        assert cdist(found, points[::100]).diagonal().max() == 0

"""`preferences`: maps of raters and objects, against R smacof's `unfolding` and plain formulas."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import approx_fprime
from scipy.spatial.distance import cdist
from scipy.stats import rankdata

from benchmarks.unfolding import quality, rankings
from proximap import InputError, ModelOptions, align, embed, evaluate, project
from proximap.objectives.unfolding import ByRater, PenalisedByRater
from proximap.pairs.preferences import Preferences
from proximap.runtime.run import Run
from tests.core.plain import best_transform, codes

MODELS = [("ratio", "primary"), ("interval", "primary"), ("ordinal", "primary"), ("ordinal", "secondary")]


def whole(result):
    return np.vstack([result.coordinates, result.raters.coordinates])


@pytest.fixture
def ratings(random):
    """Scores from 1 to 7, low for a liked object, with gaps; and weights for them."""
    ranks = rankings(40, 9, seed=1, noise=0.3)[0]
    return np.where(random.random(ranks.shape) < 0.1, np.nan, np.ceil(ranks * 7 / 9)), random.uniform(
        0.3, 2, ranks.shape
    )


@pytest.mark.parametrize("name", ["breakfast", "csrranking", "indvalues"])
def test_the_reference_data_for_ten_seeds(shared, name):
    case = json.loads((shared / "reference" / "models" / f"{name}.json").read_text())
    ranks, peer = np.array(case["ranks"]), case["ordinal_by_row"]
    for seed in range(10):
        assert embed(preferences=ranks, seed=seed).stress.stress1 <= case["ratio"]["best_known"] + 1e-4
        found = embed(preferences=ranks, transform="ordinal", seed=seed)
        spearman, variation = quality(ranks, found.coordinates, found.raters.coordinates)
        assert spearman >= peer["mean_spearman"] - 0.01
        assert variation >= 0.75 * peer["mean_variation"]


@pytest.mark.parametrize("seed", range(4))
def test_rankings_give_back_the_map(seed):
    ranks, truth = rankings(100, 15, seed=20 + seed)
    assert align(whole(embed(preferences=ranks, transform="ordinal", seed=seed)), truth).correlation >= 0.98


@pytest.mark.parametrize("dimensions", [1, 3])
def test_exact_distances_in_other_dimensions(random, dimensions):
    truth = random.normal(size=(60, dimensions))
    distances = cdist(truth[12:], truth[:12])
    assert align(whole(embed(preferences=distances, dimensions=dimensions)), truth).rmse < 1e-6
    stretched = distances * random.uniform(1, 5, (48, 1)) + random.uniform(0, 9, (48, 1))
    found = embed(preferences=stretched, dimensions=dimensions, transform="interval")
    assert align(found.coordinates, truth[:12]).correlation > 0.995


@pytest.mark.parametrize(("transform", "ties"), MODELS)
def test_stress_is_that_of_each_raters_best_transform(ratings, transform, ties):
    table, weights = ratings
    data = {"preferences": table, "weights": weights, "transform": transform, "ties": ties}
    result = embed(**data, include=["shepard"])
    distances, known = cdist(result.raters.coordinates, result.coordinates), ~np.isnan(table)
    fitted = np.zeros_like(distances)
    for rows in [slice(None)] if transform == "ratio" else range(len(table)):
        cells = (each[rows][known[rows]] for each in (table, distances, weights))
        fitted[rows][known[rows]] = best_transform(*cells, transform, ties)
    errors, squares = weights * known * (distances - fitted) ** 2, weights * known * distances**2
    shares = squares.sum(axis=1) if transform == "ratio" else (weights * known).sum(axis=1)
    assert result.stress.stress1**2 == pytest.approx(np.average(result.raters.stress1**2, weights=shares))
    np.testing.assert_allclose(
        result.raters.stress1, np.sqrt(errors.sum(axis=1) / squares.sum(axis=1)), atol=1e-7
    )
    assert (len(result.point_stress), result.point_stress.sum()) == (9, pytest.approx(100))
    np.testing.assert_allclose(result.shepard.distance, distances[result.shepard.j, result.shepard.i])
    np.testing.assert_allclose(result.shepard.dissimilarity, table[result.shepard.j, result.shepard.i])
    assert evaluate(result, **data).stress == evaluate(whole(result), **data).stress == result.stress
    assert (result.converged, result.trace[-1].stress) == (True, result.stress.raw)


@pytest.mark.parametrize(("transform", "ties"), MODELS[1:])
def test_the_gradient_is_that_of_the_loss(random, ratings, transform, ties):
    part = ByRater(Preferences.of(*ratings), ModelOptions(transform=transform, ties=ties))
    objective, start = PenalisedByRater(((1.0, part),), 0.02), random.normal(size=(49, 2))
    with Run(1) as run:
        expected = approx_fprime(
            start.ravel(), lambda flat: objective.evaluate(flat.reshape(-1, 2), run)[0].sum(), 1e-7
        )
        np.testing.assert_allclose(objective.evaluate(start, run)[1].ravel(), expected, atol=1e-6)


def radii_out(result):
    """Each rater's distance from the objects' centre, over that of the farthest object."""
    offsets = np.linalg.norm(whole(result) - result.coordinates.mean(axis=0), axis=1)
    return offsets[len(result.coordinates) :] / offsets[: len(result.coordinates)].max()


def assert_beats_noise(table, transform, random):
    found = embed(preferences=table, transform=transform, similarity="none")
    assert radii_out(found).max() < 1.5
    assert found.stress.stress1 == pytest.approx(np.sqrt(np.mean(found.raters.stress1**2)))
    for noise in (random.permuted(table, axis=1), random.integers(1, 10, table.shape)):
        fitted = embed(preferences=noise, transform=transform, similarity="none")
        assert radii_out(fitted).max() < 1.5
        assert fitted.stress.stress1 > 1.05 * found.stress.stress1


@pytest.mark.parametrize("transform", ["interval", "ordinal"])
@pytest.mark.parametrize(("raters", "objects"), [(60, 10), (40, 25)])
def test_noisy_raters_stay_among_the_objects_and_noise_fits_worse(random, transform, raters, objects):
    assert_beats_noise(
        np.ceil(rankings(raters, objects, seed=7, noise=1)[0] * 9 / objects), transform, random
    )


@pytest.mark.parametrize("transform", ["interval", "ordinal"])
def test_real_liking_scores_fit_better_than_noise(shared, random, transform):
    liking = pd.read_csv(shared / "formats/real/perfumes_liking_wide.csv", index_col=0).to_numpy()
    assert_beats_noise(10.0 - liking, transform, random)


def test_raters_who_really_lie_outside_stay_there(random):
    truth = random.normal(size=(52, 2)) * np.repeat([1, 2.5], [12, 40])[:, None]
    found = embed(preferences=3 + cdist(truth[12:], truth[:12]), transform="interval")
    assert align(whole(found), truth).correlation > 0.99
    assert radii_out(found).max() > 2.5


@pytest.mark.parametrize("method", ["average", "min", "max"])
def test_only_ratings_are_suspected_of_running_the_other_way(random, ratings, method):
    scores = ratings[0]
    for table in (scores, scores / 2, scores * 10, scores * 1.01, np.float32(scores * 1.3)):
        assert "suspected_similarity" in codes(embed(preferences=table))
    assert "suspected_similarity" not in codes(embed(preferences=scores, similarity="none"))
    tied, untied = rankdata(scores, method, axis=1, nan_policy="omit"), rankings(40, 9, seed=1)[0]
    for table in (tied, tied - 1, np.where(np.isnan(scores), np.nan, untied), scores * np.pi):
        assert "suspected_similarity" not in codes(embed(preferences=table))


@pytest.mark.parametrize("transform", ["interval", "ordinal"])
@pytest.mark.parametrize("shape", [(60, 10), (100, 12), (30, 6)])
def test_random_ratings_are_a_poor_fit_and_noisy_ones_with_structure_are_not(random, transform, shape):
    options = {"transform": transform, "similarity": "none"}
    assert "poor_fit" in codes(embed(preferences=random.integers(1, 10, shape), **options))
    assert "poor_fit" not in codes(embed(preferences=rankings(*shape, seed=1, noise=0.3)[0], **options))


def test_gaps_are_no_surprise_if_every_rater_has_as_many(random):
    table = rankings(40, 12, seed=1)[0]
    table = np.where(random.permuted(np.tile(np.arange(12), (40, 1)), axis=1) < 4, np.nan, table)
    assert "missing_pairs" not in codes(embed(preferences=table))
    table[0, np.nanargmax(table[0])] = np.nan
    assert "missing_pairs" in codes(embed(preferences=table))


def test_only_each_raters_order_matters(random, ratings):
    table = ratings[0]
    plain = embed(preferences=table, transform="ordinal")
    recoded = embed(
        preferences=10 - table ** random.uniform(0.3, 1, (40, 1)),
        similarity="complement",
        transform="ordinal",
    )
    assert align(whole(recoded), whole(plain)).correlation > 0.9999


@pytest.mark.parametrize("transform", ["ratio", "interval", "ordinal"])
def test_an_indifferent_rater_is_named_and_breaks_nothing(transform):
    ranks = rankings(50, 8, seed=3)[0]
    frame = pd.DataFrame(np.vstack([np.full(8, 4.5), np.full(8, np.nan), ranks]), columns=list("abcdefgh"))
    result = embed(preferences=frame.rename(lambda row: f"r{row}"), transform=transform)
    (warning,) = (each for each in result.warnings if each.code == "indifferent_raters")
    assert warning.message.startswith("'r0', 'r1' gave")
    assert (result.labels, result.raters.labels[-1], whole(result).shape) == (
        list("abcdefgh"),
        "r51",
        (60, 2),
    )
    assert np.isfinite(whole(result)).all()
    assert (
        align(result.coordinates, embed(preferences=ranks, transform=transform).coordinates).correlation
        > 0.99
    )


@pytest.mark.parametrize("transform", ["ratio", "ordinal"])
def test_many_raters_and_any_number_of_threads(transform):
    ranks, truth = rankings(4000, 14, seed=4, noise=0.2)
    one, two = (embed(preferences=ranks, transform=transform, threads=threads) for threads in (1, 2))
    assert (whole(one) == whole(two)).all()
    assert align(one.coordinates, truth[:14]).correlation > 0.97
    assert quality(ranks, one.coordinates, one.raters.coordinates)[0] > 0.9


@pytest.mark.parametrize("transform", ["ratio", "ordinal"])
def test_new_raters_are_placed_among_fixed_objects(random, transform):
    objects, raters = 50 + 10 * random.random((2, 25, 2))
    values = cdist(raters, objects) if transform == "ratio" else rankdata(cdist(raters, objects), axis=1)
    result = embed(preferences=values, fixed=objects, transform=transform)
    assert (result.coordinates == objects).all()
    assert np.median(np.linalg.norm(result.raters.coordinates - raters, axis=1)) < 0.2
    started = embed(preferences=values, initial=objects, transform=transform)
    assert np.corrcoef(started.coordinates[:, 0], objects[:, 0])[0, 1] > 0.99


@pytest.mark.parametrize("method", ["smacof", "geometric"])
def test_the_published_methods_fit_ratios(method):
    ranks = rankings(30, 8, seed=5)[0]
    assert embed(preferences=ranks, method=method).stress.raw < 1.1 * embed(preferences=ranks).stress.raw


def test_attributes_of_the_objects_are_fitted():
    ranks, truth = rankings(60, 12, seed=6)
    result = embed(
        preferences=ranks, transform="ordinal", variables={"sweet": truth[:12, 0]}, include=["variables"]
    )
    assert result.variables[0].r2 > 0.95


@pytest.mark.parametrize(("limit", "value"), [("max_iterations", 2), ("time_limit", 1e-9)])
def test_limits_stop_it(ratings, limit, value):
    result = embed(preferences=ratings[0], transform="ordinal", **{limit: value})
    assert (result.stop_reason, "not_converged" in codes(result)) == (limit, True)


@pytest.mark.parametrize("transform", ["ratio", "interval", "ordinal"])
@pytest.mark.parametrize("table", [[[1, 2]], [[1, 2, 3]] * 4, [[0, 1e-90], [1e-90, 0]]])
@pytest.mark.parametrize("dimensions", [1, 4])
def test_tiny_tables(table, transform, dimensions):
    assert embed(preferences=table, transform=transform, dimensions=dimensions).stress.stress1 < 0.01


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"preferences": [[1, 1], [2, 2]]}, "No rater"),
        ({"preferences": [[1, 2, None], [2, 1, None]]}, "has rated object 2"),
        ({"preferences": [[1, 2, None, None], [None, None, 2, 1]]}, "connects object 0 and object 2"),
        ({"preferences": [[1, -2]]}, "is negative"),
        ({"rater_labels": ["one"]}, "1 entries for 2 rows"),
        ({"labels": ["one"]}, "1 entries for 3 objects"),
        ({"weights": [[1, 1, 1]]}, "must be 2 × 3"),
        ({"method": "classical"}, "Use method=auto"),
        ({"method": "smacof", "transform": "ordinal"}, "Use method=auto"),
        ({"transform": "spline"}, "too few for a spline"),
        ({"weighting": "sammon"}, "`weighting` does not apply"),
        ({"loss": "robust"}, "`loss` does not apply"),
        ({"include": ["significance"]}, "not available"),
        ({"fixed": [[0, 0], None, None]}, "fix all objects or none"),
    ],
)
def test_refusals(given, message):
    with pytest.raises(InputError, match=message):
        embed(**{"preferences": [[1, 2, 3], [3, 1, 2]]} | given)


def test_what_needs_the_raters_says_so():
    result = embed(preferences=(table := [[1, 2, 3], [3, 1, 2]]))
    with pytest.raises(InputError, match="and then 2 for the raters"):
        evaluate(result.coordinates, preferences=table)
    with pytest.raises(InputError, match="place new raters"):
        project(result, [[1, 2, 3]])

import json
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform

import proximap
from proximap import InputError
from tests.core.plain import assert_same_shape, best_transform, codes, distances_of, symmetric, with_gaps

DIFFERENCES = {"none": "identity", "indscal": "indscal", "idioscal": "idioscal"}


def panel(random, sources=6, size=12, dimensions=2, noise=0.0, spread=0.5):
    """The matrices of judges who stretch the axes, the map and the judges' weights."""
    points = random.normal(size=(size, dimensions)) * np.linspace(1.5, 1, dimensions)
    weights = np.exp(random.normal(0, spread, (sources, dimensions)))
    errors = np.exp(random.normal(0, noise, (sources, size * (size - 1) // 2)))
    stack = [squareform(pdist(points * own) * error) for own, error in zip(weights, errors, strict=True)]
    return np.array(stack), points - points.mean(axis=0), weights


def plain_stresses(found, stack, weights=None):
    """Each source's normalized stress and Stress-1, and each object's share, by the formulas."""
    options, rows, shares = found.options, [], 0
    for index, (square, fit) in enumerate(zip(stack, found.sources, strict=True)):
        values = squareform(square, checks=False)
        known = ~np.isnan(values)
        given = np.ones(known.sum()) if weights is None else squareform(weights[index])[known]
        values = values[known] / np.sqrt(np.average(values[known] ** 2, weights=given))
        given = given / values if options.weighting else given
        distances, norm = pdist(found.coordinates @ fit.weights)[known], given @ values**2
        fitted = best_transform(values, distances, given, options.transform, options.ties)
        errors = np.zeros(len(known))
        errors[known] = given * (distances - fitted * np.sqrt(norm / (given @ fitted**2))) ** 2 / norm
        rows.append((errors.sum(), np.sqrt(given @ (distances - fitted) ** 2 / (given @ distances**2))))
        shares = shares + squareform(errors).sum(axis=1)
    return *np.transpose(rows), 100 * shares / (shares.sum() or 1)


@pytest.mark.parametrize("transform", ["ratio", "ordinal"])
@pytest.mark.parametrize("differences", DIFFERENCES)
@pytest.mark.parametrize("name", ["bread", "helm", "perception", "winedat"])
def test_every_seed_reaches_the_best_known_stress(shared, name, differences, transform):
    case = json.loads((shared / "reference/models" / f"{name}.json").read_text())
    best = case["stress"][DIFFERENCES[differences]][transform]["best_known"]
    for seed in range(10):
        found = proximap.embed(
            sources=case["sources"], differences=differences, transform=transform, seed=seed
        )
        assert np.sqrt(found.stress.normalized) < best + 1e-4
    assert plain_stresses(found, np.array(case["sources"], float))[0].mean() == pytest.approx(
        found.stress.normalized
    )


@pytest.mark.parametrize(("dimensions", "size"), [(2, 12), (3, 15), (5, 30), (2, 120)])
def test_exact_data_gives_back_its_axes_and_weights(random, dimensions, size):
    stack, points, weights = panel(random, 8, size, dimensions)
    found = proximap.embed(sources=stack, dimensions=dimensions)
    weights = weights / np.sqrt((stack**2).sum(axis=(1, 2)) / (size * (size - 1)))[:, None]
    sizes = np.sqrt((weights**2).mean(axis=0))
    order = np.argsort(-(points * sizes).var(axis=0))
    np.testing.assert_allclose(np.abs(found.coordinates), np.abs(points * sizes)[:, order], atol=1e-6)
    expected = [np.diag(own) for own in (weights / sizes)[:, order]]
    np.testing.assert_allclose([fit.weights for fit in found.sources], expected, atol=1e-6)
    assert not found.warnings


def test_idioscal_fits_sources_that_stretch_other_directions(random):
    points = random.normal(size=(15, 3))
    stack = [distances_of(points @ random.normal(size=(3, 3))) for _ in range(5)]
    found = proximap.embed(sources=stack, differences="idioscal", dimensions=3)
    weights = np.array([fit.weights for fit in found.sources])
    assert found.stress.stress1 < 1e-6
    assert not found.warnings
    np.testing.assert_allclose(weights, weights.mT, atol=1e-12)
    np.testing.assert_allclose((weights @ weights).mean(axis=0), np.eye(3), atol=1e-12)


@pytest.mark.parametrize("differences", DIFFERENCES)
@pytest.mark.parametrize("transform", ["ratio", "interval", "ordinal", "spline"])
def test_the_scores_are_those_of_the_formulas_with_gaps_and_weights(random, differences, transform):
    stack = np.array([with_gaps(random, square, 0.15) for square in panel(random, 4, noise=0.2)[0]])
    stack[1, 3] = stack[1, :, 3] = np.nan
    weights = np.array([symmetric(random, 12) for _ in stack])
    given = {
        "sources": stack,
        "weights": weights,
        "weighting": "sammon",
        "differences": differences,
        "transform": transform,
    }
    found = proximap.embed(**given, starts=2, include=["shepard"])
    normalized, stress1, shares = plain_stresses(found, stack, weights)
    assert found.stress.normalized == pytest.approx(normalized.mean(), rel=1e-8)
    assert found.stress.stress1 == pytest.approx(np.sqrt(normalized.mean()), rel=1e-4)
    assert found.trace[-2].stress == pytest.approx(found.stress.raw, rel=1e-3)
    np.testing.assert_allclose([fit.stress1 for fit in found.sources], stress1, rtol=1e-7)
    np.testing.assert_allclose(found.point_stress, shares, rtol=1e-7)
    scored = proximap.evaluate(found.coordinates * (1 if differences == "none" else 1e3), **given)
    assert scored.stress.normalized == pytest.approx(found.stress.normalized, rel=1e-5)
    pairs = found.shepard
    assert len(pairs.i) == np.count_nonzero(np.triu(stack >= 0, 1))
    for source, fit in enumerate(found.sources):
        own, view = pairs.source == source, distances_of(found.coordinates @ fit.weights)
        np.testing.assert_allclose(pairs.distance[own], view[pairs.i[own], pairs.j[own]])
        assert np.ptp(pairs.dissimilarity[own] / stack[source, pairs.i[own], pairs.j[own]]) < 1e-12


def test_one_source_without_differences_gives_the_plain_map(random):
    square = panel(random, 1, noise=0.2)[0][0]
    plain = proximap.embed(square).coordinates / np.sqrt(np.mean(squareform(square) ** 2))
    assert_same_shape(proximap.embed(sources=[square], differences="none").coordinates, plain, 1e-4)


def test_a_source_that_answers_at_random_has_the_highest_stress(random):
    stack = panel(random, noise=0.05)[0]
    stack[4] = symmetric(random, 12)
    stresses = [fit.stress1 for fit in proximap.embed(sources=stack).sources]
    assert stresses[4] > 3 * max(np.delete(stresses, 4))


def test_neither_units_nor_threads_change_the_answer(random):
    stack = panel(random, noise=0.2)[0]
    found = proximap.embed(sources=stack, transform="ordinal", threads=1)
    again = proximap.embed(
        sources=stack * 2.0 ** np.arange(-300, 300, 100)[:, None, None], **asdict(found.options), threads=3
    )
    np.testing.assert_array_equal(again.coordinates, found.coordinates)


def test_a_start_of_any_size_is_refined(random):
    stack, points, _ = panel(random, noise=0.1)
    best = proximap.embed(sources=stack)
    found = proximap.embed(sources=stack, initial=1e6 * points + 1e9)
    assert found.starts.tried == 1
    np.testing.assert_allclose(found.coordinates, best.coordinates, atol=1e-3)
    assert proximap.embed(sources=stack, initial=np.zeros((12, 2))).stress.stress1 < 0.5


@pytest.mark.parametrize("noise", [0, 0.05, 0.25])
def test_axes_that_all_sources_weigh_alike_are_called_arbitrary(random, noise):
    for spread, expected in ((0, True), (0.5, False)):
        stack = panel(random, 10, 15, noise=noise, spread=spread)[0]
        assert ("arbitrary_axes" in codes(proximap.embed(sources=stack))) == expected
    assert "arbitrary_axes" not in codes(proximap.embed(sources=stack[:1], differences="none"))


def test_the_arbitrary_axes_are_named(random):
    points = random.normal(size=(20, 3)) * [4, 1, 0.7]
    stack = [distances_of(points * [first, 1, 1]) for first in (0.5, 1, 2, 0.7)]
    assert "axes 2 and 3" in proximap.embed(sources=stack, dimensions=3).warnings[0].message


def test_a_spare_axis_is_zero_or_called_arbitrary(random):
    for _ in range(3):
        found = proximap.embed(sources=panel(random)[0], dimensions=3)
        assert "arbitrary_axes" in codes(found) or np.abs(found.coordinates[:, 2]).max() < 0.01


def test_a_source_with_too_few_pairs_is_named(random):
    stack = panel(random, noise=0.1)[0]
    stack[2, 2:] = stack[2, :, 2:] = np.nan
    warning = proximap.embed(sources=stack, source_labels=list("abcdef")).warnings[0]
    assert warning.code == "undetermined"
    assert "('c')" in warning.message


@pytest.mark.parametrize("differences", DIFFERENCES)
@pytest.mark.parametrize(("size", "dimensions"), [(2, 1), (2, 3), (3, 5), (6, 1), (8, 6)])
def test_any_number_of_dimensions_works(random, differences, size, dimensions):
    stack = panel(random, 3, size, noise=0.1)[0]
    found = proximap.embed(sources=stack, dimensions=dimensions, differences=differences, starts=2)
    assert found.coordinates.shape == (size, dimensions)
    assert plain_stresses(found, stack)[0].mean() == pytest.approx(found.stress.normalized, abs=1e-12)


def test_stability_resamples_the_sources_and_matches_fresh_panels(random):
    points = random.normal(size=(10, 2))

    def judges():
        return [squareform(pdist(points) * np.exp(random.normal(0, 0.15, 45))) for _ in range(20)]

    given = {"differences": "none", "starts": 1}
    found = proximap.embed(sources=judges(), include=["stability"], replicates=60, **given)
    fresh = [proximap.embed(sources=judges(), **given).coordinates for _ in range(30)]
    spread = np.var(
        [proximap.align(each, found.coordinates).coordinates for each in fresh], axis=0, ddof=1
    ).sum()
    assert found.stability.resampled == "sources"
    assert 0.6 < np.trace(found.stability.covariances.sum(axis=0)) / spread < 1.6


@pytest.mark.parametrize("transform", ["ratio", "interval"])
def test_a_scan_finds_the_dimensions_that_the_sources_share(random, transform):
    stack = panel(random, 5, 10, 3, noise=0.05)[0]
    stack[0, 4:] = stack[0, :, 4:] = np.nan
    found = proximap.embed(sources=stack, transform=transform, include=["dimension_scan"], max_iterations=100)
    assert found.dimension_scan.suggested == 3
    assert found.dimension_scan.stress1[2] < found.dimension_scan.held_out_stress1[2] < 0.1


def test_sources_that_share_no_map_are_not_significant(random):
    shared, given = panel(random, 4, 8, noise=0.1)[0], {"include": ["significance"], "replicates": 19}
    assert proximap.embed(sources=shared, **given).significance.p == 0.05
    noise = proximap.embed(sources=[symmetric(random, 8) for _ in range(4)], **given)
    assert noise.significance.p > 0.05
    assert noise.significance.median_stress1 == pytest.approx(noise.stress.stress1, rel=0.15)


def test_variables_are_fitted_to_the_common_map_and_tested_on_the_pooled_pairs(random):
    stack, points, _ = panel(random)
    given = {"variables": {"sweet": points[:, 0]}, "include": ["variables"], "permutations": 99}
    (fit,) = proximap.embed(sources=stack, **given).variables
    pooled = np.sqrt((stack**2 / (stack**2).sum(axis=(1, 2), keepdims=True)).mean(axis=0))
    assert fit.r2 == pytest.approx(1)
    assert np.abs(fit.direction).max() == pytest.approx(1)
    assert fit.permanova.f == pytest.approx(
        proximap.embed(pooled, **given).variables[0].permanova.f, rel=1e-5
    )


def test_every_form_gives_one_map(random):
    stack, names, judges = panel(random, 3, 7, noise=0.1)[0], list("abcdefg"), ["x", "y", "z"]
    stack[2, 5] = stack[2, :, 5] = np.nan
    weights = symmetric(random, 7)
    expected = proximap.embed(sources=stack, weights=weights)
    frames = [pd.DataFrame(square, names, names) for square in stack]
    frames[1], frames[2] = frames[1].iloc[::-1, np.roll(range(7), 2)], frames[2].drop(index="f", columns="f")
    rows = [
        (judges[k], names[i], names[j], stack[k, i, j], weights[i, j])
        for k, i, j in np.argwhere(np.triu(stack > 0))
    ]
    table = pd.DataFrame(rows, columns=["source", "from", "to", "distance", "weight"])
    shuffled = pd.DataFrame(weights, names, names).iloc[::-1, ::-1]
    for given in (
        {"sources": np.moveaxis(stack, 0, 2), "weights": [weights] * 3},
        {
            "sources": [[row[:i] for i, row in enumerate(square.tolist())] for square in stack],
            "weights": [row[:i] for i, row in enumerate(weights.tolist())],
        },
        {"sources": frames, "weights": shuffled},
        {
            "sources": dict(zip("zxy", [frames[2], *frames[:2]], strict=True)),
            "labels": names,
            "source_labels": judges,
            "weights": dict.fromkeys(judges, shuffled),
        },
        {"sources": table, "weights": table["weight"]},
        {"sources": table, "weights": shuffled},
        {"sources": 100 - stack, "weights": weights, "similarity": "complement"},
    ):
        found = proximap.embed(**given)
        np.testing.assert_allclose(found.coordinates, expected.coordinates, atol=1e-4)
        assert found.labels in (None, names)
        assert [fit.label for fit in found.sources] in (["1", "2", "3"], judges)


def test_reading_options_apply_to_each_source(random):
    stack = panel(random, noise=0.1)[0]
    far = stack >= 5
    for options, value in (({}, np.nan), ({"missing_distance": 6}, 6)):
        found = proximap.embed(sources=stack, max_distance=5, starts=1, **options)
        expected = proximap.embed(sources=np.where(far, value, stack), starts=1)
        np.testing.assert_allclose(found.coordinates, expected.coordinates, atol=1e-4)


TRIANGLE = [[0, 3, 4], [3, 0, 5], [4, 5, 0]]


@pytest.mark.parametrize(
    ("given", "field", "message"),
    [
        ({"sources": TRIANGLE}, "sources", "A single matrix is `distances`"),
        ({"sources": []}, "sources", "is empty"),
        ({"sources": [TRIANGLE, [[0, 1], [1, 0]]]}, "sources", "source '2': It has 2 objects"),
        ({"sources": [TRIANGLE, -np.array(TRIANGLE)]}, "sources", r"source '2': `sources`\[1\]\[0\]\[1\]"),
        (
            {"sources": [TRIANGLE, np.zeros((3, 3))]},
            "sources",
            "source '2': All its dissimilarities are zero",
        ),
        ({"sources": [np.full((3, 3), np.nan), TRIANGLE]}, "sources", "source '1': It has no known pair"),
        ({"source_labels": ["a"]}, "source_labels", "1 entries for 2 sources"),
        ({"source_labels": ["a", "a"]}, "source_labels", "must be unique"),
        ({"weights": [TRIANGLE] * 3}, "weights", "3 matrices for 2 sources"),
        ({"method": "classical"}, "method", "only method=auto"),
        ({"loss": "robust"}, "loss", "does not apply to `sources`"),
        ({"shortest_paths": True}, "shortest_paths", "does not apply to `sources`"),
        ({"fixed": [[0, 0]] * 3}, "fixed", "has no unit"),
        ({"sources": [TRIANGLE], "include": ["stability"]}, "include", "needs more than one"),
        ({"sources": None, "distances": TRIANGLE, "differences": "none"}, "differences", "only to `sources`"),
        ({"sources": None, "distances": TRIANGLE, "source_labels": ["a"]}, "source_labels", "this has none"),
    ],
)
def test_refusals_name_their_cause(given, field, message):
    with pytest.raises(InputError, match=message) as caught:
        proximap.embed(**{"sources": [TRIANGLE, TRIANGLE]} | given)
    assert caught.value.field == field


def test_a_map_of_sources_takes_no_projections():
    with pytest.raises(InputError, match="takes no new objects"):
        proximap.project(proximap.embed(sources=[TRIANGLE] * 2), [[1, 2, 3]])


def test_a_transform_may_favour_another_map_than_the_ratio_fit(shared):
    case = json.loads((shared / "cases/solver/sources_interval.json").read_text())
    assert [proximap.embed(**case | {"seed": seed}).stress.stress1 for seed in range(10)] == pytest.approx(
        [0.217] * 10, abs=1e-3
    )


def test_splines_of_small_sources_converge_in_few_steps(shared):
    found = proximap.embed(**json.loads((shared / "cases/solver/sources_spline.json").read_text()))
    assert (found.stress.stress1 < 0.0481, found.converged, found.iterations < 300) == (True, True, True)


@pytest.mark.parametrize("transform", ["ratio", "ordinal"])
def test_a_judge_who_reversed_the_scale_is_named_and_one_who_guessed_is_not(random, transform):
    points = random.normal(size=(12, 2))
    judges = {name: pdist(points * random.uniform(0.5, 1.5, 2)) for name in "abcde"}
    judges["e"] = random.uniform(1, 9, 66)

    def warned(**changed):
        sources = {name: squareform(values) for name, values in (judges | changed).items()}
        found = proximap.embed(sources=sources, transform=transform)
        return [each.message for each in found.warnings if each.code == "suspected_similarity"]

    assert warned() == []
    assert "('c')" in warned(c=1 + judges["c"].max() - judges["c"])[0]

"""A map that cannot be trusted says so, and one that can says nothing."""

import itertools

import numpy as np
import pytest
from scipy.linalg import null_space
from scipy.spatial.distance import pdist, squareform

from benchmarks import scenes
from proximap import Pairs, align, embed
from tests.core.plain import COMPLETE, GAPPY, ITERATIVE, METHODS, codes, distances_of, noisy, with_gaps


def message_of(result, code):
    return next(warning.message for warning in result.warnings if warning.code == code)


def only(square, known):
    return np.where(known | known.T, square, np.nan)


@pytest.mark.parametrize("name", [*COMPLETE, *GAPPY, "gruijter"])
@pytest.mark.parametrize("transform", ["ratio", "interval", "ordinal"])
def test_reference_cases_get_no_warning(reference, name, transform):
    for seed in range(3):
        found = embed(reference(name)["distances"], transform=transform, seed=seed)
        assert codes(found) == ["missing_pairs"] * (name in GAPPY)


@pytest.mark.parametrize(
    ("size", "dimensions", "is_fixed"), [(5, 2, 0), (6, 2, 0), (8, 2, 1), (8, 3, 0), (4, 1, 1)]
)
def test_an_ordinal_fit_needs_enough_objects(random, size, dimensions, is_fixed):
    found = embed(noisy(random, size), transform="ordinal", dimensions=dimensions)
    assert ("undetermined" not in codes(found)) == is_fixed


@pytest.mark.parametrize("method", ITERATIVE)
@pytest.mark.parametrize("side", [3, 25])
def test_the_edges_of_a_grid_do_not_fix_it(method, side):
    square = distances_of(np.indices((side, side)).reshape(2, -1).T)
    assert "undetermined" in codes(embed(only(square, square == 1), method=method, max_iterations=20))


@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize("extra", [-1, 0, 1])
def test_two_groups_must_share_enough_objects(random, dimensions, extra):
    shared, known = dimensions + extra, np.zeros((34, 34), bool)
    known[:30, :30] = known[30 - shared :, 30 - shared :] = True
    square = only(distances_of(random.random((34, dimensions))), known)
    found = embed(square, labels=[f"n{index}" for index in range(34)], dimensions=dimensions)
    if extra > 0:
        assert codes(found) == ["missing_pairs"]
    else:
        assert "'n30', 'n31', 'n32', 'n33' can swing" in message_of(found, "undetermined")


def is_globally_rigid(known, dimensions, random):
    """By the rank of a random stress matrix, from dense null spaces."""
    (first, second), size = np.nonzero(np.tril(known, -1)), len(known)
    points, rigidity = random.normal(size=(size, dimensions)), np.zeros((len(first), size, dimensions))
    for row, (i, j) in enumerate(zip(first, second, strict=True)):
        rigidity[row, i], rigidity[row, j] = points[i] - points[j], points[j] - points[i]
    basis, matrix = null_space(rigidity.reshape(len(first), -1).T), np.zeros((size, size))
    matrix[first, second] = matrix[second, first] = basis @ random.normal(size=basis.shape[1])
    return np.linalg.matrix_rank(np.diag(matrix.sum(axis=0)) - matrix, 1e-8) == size - dimensions - 1


@pytest.mark.parametrize("dimensions", [1, 2, 3])
def test_a_warning_is_given_just_when_the_pairs_do_not_fix_the_map(dimensions):
    outcomes = []
    for seed in range(40):
        random = np.random.default_rng(seed)
        square = distances_of(random.random((30, 2)))
        known = square <= np.sort(square)[:, [dimensions + 3]]
        try:
            found = embed(only(square, known), dimensions=dimensions, method="smacof", max_iterations=1)
        except ValueError:  # The pairs fall into groups.
            continue
        outcomes.append(is_globally_rigid(known | known.T, dimensions, random))
        assert outcomes[-1] == (not {"undetermined", "too_few_pairs"} & set(codes(found))), seed
    assert 3 < sum(outcomes) < len(outcomes) - 3


@pytest.mark.parametrize("kind", ["simplex", "noise", "cube"])
def test_seeds_that_differ_are_ambiguous(random, kind):
    corners = np.indices([2] * 9).reshape(9, -1).T
    points = {"simplex": np.eye(16), "noise": random.random((150, 40)), "cube": corners}[kind]
    found = [embed(points=points, seed=seed) for seed in range(4)]
    radius = np.sqrt(np.square(found[0].coordinates).sum(axis=1).mean())
    assert max(align(each.coordinates, found[0].coordinates).rmse for each in found) > 0.3 * radius
    assert all("`seed`" in message_of(each, "ambiguous_map") for each in found)


@pytest.mark.parametrize(
    ("size", "transform"), [*itertools.product([12, 60, 400], ["ratio", "ordinal"]), (6000, "ratio")]
)
def test_a_clear_plane_gets_no_warning(random, size, transform):
    points = random.normal(size=(size, 4)) * [3, 2, 0.6, 0.4]
    assert codes(embed(points=points, transform=transform)) == ["sampled"] * (size > 5000)


@pytest.mark.parametrize("method", METHODS)
def test_many_pairs_at_the_largest_value_are_saturated(method):
    counts = {"points": scenes.sparse_counts(60, 1, 0.7, 0), "metric": "braycurtis"}
    message = message_of(embed(**counts, method=method), "saturated")
    assert f"About {np.mean(pdist(counts['points'], 'braycurtis') == 1):.0%}" in message
    assert "transform=ordinal" in message
    assert "saturated" not in codes(embed(**counts, transform="ordinal"))


def test_many_points_are_saturated_too(random):
    counts = random.poisson(0.1, (5100, 40)) + np.eye(40)[random.integers(40, size=5100)]
    assert "saturated" in codes(embed(points=counts, metric="braycurtis"))


@pytest.mark.parametrize("size", [6, 30, 500])
@pytest.mark.parametrize(
    "options", [{}, {"transform": "ordinal"}, {"weighting": "sammon"}, {"method": "classical"}], ids=str
)
def test_a_code_for_missing_is_named(random, size, options):
    square, labels = 20 * noisy(random, size, 2), [f"n{index}" for index in range(size)]
    square[1, 4] = square[4, 1] = 9999
    message = message_of(embed(square, labels=labels, **options), "outlying_pairs")
    assert "'n1' and 'n4' at 9999" in message
    assert "If 9999 means missing, set `missing_values`" in message
    assert "outlying_pairs" not in codes(embed(square, missing_values=[9999]))


@pytest.mark.parametrize("factor", [0, 4])
def test_a_few_wrong_values_are_outlying(random, factor):
    condensed = pdist(random.normal(size=(60, 2))) * random.normal(1, 0.03, 1770)
    condensed[random.choice(1770, 40, replace=False)] *= factor
    assert "outlying_pairs" in codes(embed(condensed=condensed))


def test_ranges_that_are_too_long_are_outlying(random):
    pairs = scenes.ranges("T", 200, seed=3, partners=18).pairs
    errors = (random.random(len(pairs.first)) < 0.04) * random.uniform(0.5, 2.3, len(pairs.first))
    found = embed(pairs=Pairs(pairs.first, pairs.second, pairs.distance + errors * pairs.distance.max()))
    assert "outlying_pairs" in codes(found)


@pytest.mark.parametrize("size", [10, 40, 400])
def test_honest_data_has_no_outlying_pairs(random, size):
    plane, remote = pdist(random.normal(size=(size, 2))), random.normal(size=(size, 5))
    remote[0] *= 100
    heavy = pdist(random.standard_cauchy((size, 10)))
    for condensed in (plane**2, heavy, pdist(remote), pdist(random.random((size, 30)), "cosine")):
        for gaps in (0, 0.1):
            assert "outlying_pairs" not in codes(embed(with_gaps(random, squareform(condensed), gaps)))


def test_an_object_known_only_to_a_line_of_others_is_named(random):
    square = distances_of(np.vstack([10 * random.random((20, 2)), [[0, 0], [5, 0], [10, 0], [5, -6]]]))
    square[-1, :20] = square[:20, -1] = np.nan
    assert "do not fix object 23. " in message_of(embed(square), "undetermined")


@pytest.mark.parametrize(("heights", "is_flat"), [(0, True), (30, False)])
def test_tags_below_a_ceiling_of_beacons_could_be_above_it(random, heights, is_flat):
    beacons = random.random((7, 3)) * [50, 50, heights] + [0, 0, 10]
    square = distances_of(np.vstack([beacons, random.random((30, 3)) * [50, 50, 9]]))
    square[7:, 7:] = np.nan
    found = embed(np.triu(square * random.normal(1, 0.005, square.shape)), dimensions=3)
    assert ("undetermined" in codes(found)) == is_flat


@pytest.mark.parametrize("transform", ["ratio", "ordinal"])
@pytest.mark.parametrize("count", [40, 100, 250])
def test_zeros_that_stand_for_missing_are_outlying(random, transform, count):
    condensed = pdist(random.random((30, 2)))
    assert "outlying_pairs" not in codes(embed(condensed=np.floor(4 * condensed), transform=transform))
    condensed[random.choice(435, count, replace=False)] = 0
    message = message_of(embed(condensed=condensed, transform=transform), "outlying_pairs")
    assert "If 0 means missing" in message


def test_a_code_among_similarities_is_named_as_it_was_given(random):
    square = 1 - distances_of(random.random((12, 2))) / 2
    square[2, 5] = square[5, 2] = -9
    assert "If -9 means missing" in message_of(embed(square, similarity="complement"), "outlying_pairs")

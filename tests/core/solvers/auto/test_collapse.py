"""No map is turned inside out or collapsed, and passes for a good one."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist, pdist, squareform
from scipy.stats import spearmanr

from proximap import align, embed, evaluate
from tests.core.plain import ITERATIVE, METHODS, codes, distances_of, noisy, symmetric, with_gaps

RECTANGLE = np.array([[0, 0], [3, 0], [3, 4], [0, 4]])
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)
seeds = st.integers(0, 10**6)


def two_sided(random, raters=30, objects=12, shift=0.0, noise=0.0):
    points, square = random.normal(size=(raters + objects, 2)), np.full((raters + objects,) * 2, np.nan)
    block = cdist(points[:raters], points[raters:]) + shift
    square[:raters, raters:] = block * random.lognormal(0, noise, block.shape)
    return square


@seeded
@given(
    seeds,
    st.integers(4, 25),
    st.sampled_from(ITERATIVE),
    st.sampled_from(["interval", "ordinal"]),
    st.sampled_from([None, "sammon", "elastic"]),
)
def test_no_transform_decreases(seed, size, method, transform, weighting):
    square = symmetric(np.random.default_rng(seed), size)
    model = {"transform": transform, "weighting": weighting}
    found = embed(square, method=method, include="shepard", starts=2, max_iterations=200, **model)
    assert (np.diff(found.shepard.disparity) >= -1e-12).all()


def test_interval_is_not_inside_out(random):
    condensed = [3, 1, 5, 8, 6, 1]
    assert (
        np.corrcoef(pdist(embed(condensed=condensed, transform="interval").coordinates), condensed)[0, 1]
        > 0.9
    )
    for _ in range(10):
        condensed = pdist(random.normal(size=(15, 6)))
        found = embed(condensed=condensed, transform="interval", weighting="elastic")
        assert np.corrcoef(pdist(found.coordinates), condensed)[0, 1] > 0.5


def test_a_reversed_map_scores_no_better_than_a_constant(random):
    distances = pdist(points := random.random((12, 2)))
    found = evaluate(points, condensed=3 - distances, transform="interval")
    assert found.stress.stress1 == pytest.approx(distances.std() / np.sqrt(np.mean(distances**2)))


@pytest.mark.parametrize("transform", ["ratio", "interval", "ordinal"])
def test_one_dot_has_the_worst_stress1(random, transform):
    assert evaluate(np.ones((6, 2)), noisy(random, 6), transform=transform).stress.stress1 == 1


@pytest.mark.parametrize("method", ITERATIVE)
def test_zeros_that_contradict_a_pair_do_not_merge_it(method):
    found = embed(condensed=[0, 5, 0], weighting="sammon", method=method)
    # All three pairs weigh the same, so least squares gives each a third of the contradiction.
    np.testing.assert_allclose(pdist(found.coordinates), [5 / 3, 10 / 3, 5 / 3], rtol=1e-3)
    assert found.stress.stress1 > 0.5


@seeded
@given(seeds, st.integers(8, 40), st.sampled_from(["sammon", "elastic"]))
def test_rounding_to_zero_does_not_collapse_a_line(seed, size, weighting):
    places = np.cumsum(np.random.default_rng(seed).uniform(0.3, 0.45, size))
    found = embed(condensed=np.round(pdist(places[:, None])), weighting=weighting)
    assert np.corrcoef(pdist(found.coordinates), pdist(places[:, None]))[0, 1] > 0.9


def test_duplicates_merge_beside_a_chain_that_does_not(random):
    square = noisy(random, 9)
    for i, j in [(0, 1), (1, 2), (5, 6)]:
        square[i, j] = square[j, i] = 0
    distances = distances_of(embed(square, weighting="elastic").coordinates)
    assert distances[5, 6] == 0
    assert distances[0, 2] > 0.3 * square[0, 2]


@pytest.mark.parametrize("seed", range(5))
def test_two_sided_data_keeps_its_raters_apart(seed):
    square = two_sided(np.random.default_rng(seed), noise=0.3)
    found = embed(square, transform="interval")
    assert (
        np.corrcoef(distances_of(found.coordinates)[:30, 30:].ravel(), square[:30, 30:].ravel())[0, 1] > 0.8
    )
    assert found.stress.stress1 > 0.1
    assert ("degenerate_fit" in codes(found)) or found.stress.raw < embed(square).stress.raw


def test_exact_two_sided_data_gets_its_true_map(random):
    square = two_sided(random, shift=0.4)
    found = embed(square, transform="interval")
    assert (
        np.corrcoef(distances_of(found.coordinates)[:30, 30:].ravel(), square[:30, 30:].ravel())[0, 1]
        > 0.9999
    )
    assert "degenerate_fit" not in codes(found)


@pytest.mark.parametrize("method", ITERATIVE)
def test_a_flat_transform_is_reported(random, method):
    square = np.full((42, 42), np.nan)
    square[:30, 30:] = random.random((30, 12)).argsort(axis=1) + 1
    assert "degenerate_fit" in codes(embed(square, transform="interval", method=method))


def follows(result, square):
    return spearmanr(pdist(result.coordinates), squareform(square)).statistic


def near_duplicates(random):
    points = random.normal(size=(24, 4))
    points[12:] = points[:12] + 1e-3 * random.normal(size=(12, 4))
    return distances_of(points)


@pytest.mark.parametrize("method", ITERATIVE)
@pytest.mark.parametrize("transform", ["interval", "ordinal", "spline"])
@pytest.mark.parametrize("weighting", ["sammon", "elastic"])
def test_the_flat_line_does_not_win_under_a_weighting(random, method, transform, weighting):
    for square in (near_duplicates(random), squareform(random.integers(1, 10, 105))):
        found = embed(square, transform=transform, weighting=weighting, method=method, include="shepard")
        assert follows(found, square) > 0.65 * follows(
            embed(square, weighting=weighting, method=method), square
        )
        assert found.shepard.disparity.std() > 0.1 * found.shepard.disparity.mean()
        assert evaluate(found, square, transform=transform, weighting=weighting).stress == found.stress


@pytest.mark.parametrize("transform", ["interval", "ordinal", "spline"])
def test_a_near_duplicate_does_not_buy_a_low_stress(random, transform):
    points = random.normal(size=(30, 5))
    points[1] = points[0] + 1e-4
    found = embed(points=points, transform=transform, weighting="sammon")
    assert found.stress.stress1 > 0.9 * embed(points=points, transform=transform).stress.stress1


def test_an_exact_curve_is_kept_although_its_weights_are_uneven(random):
    points = random.random((25, 2))
    found = embed(condensed=pdist(points) ** 2, transform="ordinal", weighting="elastic")
    assert (align(found, points).correlation > 0.999, codes(found)) == (True, [])


def test_the_flat_line_does_not_win_for_any_kind_of_data(random):
    square, model = squareform(random.integers(1, 10, 105)), {"transform": "interval", "weighting": "elastic"}
    fixed = np.full((15, 2), np.nan)
    fixed[:3] = 1000 * embed(square).coordinates[:3]
    for data in (
        {"distances": square, "loss": "robust"},
        {"distances": square, "fixed": fixed},
        {"distances": square, "initial": random.normal(size=(15, 2))},
        {"sources": [square, square + 1 - np.eye(15)]},
    ):
        assert follows(embed(**data, **model), square) > 0.3


def test_a_flat_fit_gives_way_to_the_minimum_that_smacof_finds(reference):
    square = reference("wish")["distances"]
    for seed in range(5):
        found = embed(square, transform="interval", weighting="elastic", seed=seed)
        assert (found.stress.stress1, codes(found)) == (pytest.approx(0.232, abs=0.001), [])
        assert follows(found, square) > 0.6


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("far", [1e5, 1e7, 1e8, 1e10])
def test_a_far_point_leaves_the_rectangle(method, far):
    points = np.vstack([RECTANGLE, [far, 0]])
    for data in ({"points": points}, {"condensed": pdist(points)}):
        found = embed(**data, method=method)
        np.testing.assert_allclose(pdist(found.coordinates), pdist(points), rtol=0, atol=1e-4)


@seeded
@given(
    seeds, st.integers(6, 400), st.integers(2, 4), st.integers(1, 3), st.sampled_from(METHODS), st.booleans()
)
def test_far_points_hide_no_axis(seed, size, dimensions, remote, method, as_points):
    random = np.random.default_rng(seed)
    points = random.normal(size=(size + remote, dimensions))
    points[size:] *= 10 ** random.uniform(6, 9, (remote, 1))
    data = {"points": points} if as_points else {"condensed": pdist(points)}
    found = embed(**data, method=method, dimensions=dimensions)
    np.testing.assert_allclose(pdist(found.coordinates[:size]), pdist(points[:size]), rtol=0, atol=1e-2)


@pytest.mark.parametrize(("size", "gaps"), [(20, 0), (20, 0.2), (400, 0)])
def test_the_crowd_beside_a_far_point_gets_its_best_map(random, size, gaps):
    points = random.normal(size=(size, 4))
    known, stresses = with_gaps(random, np.ones((size, size)), gaps), []
    for far in (300, 1e8):
        points[7, 0] = far
        stresses.append(embed(distances_of(points) * known).stress.raw)
    assert stresses[1] <= 1.02 * stresses[0]


def test_points_on_a_line_still_have_one_axis(random):
    places = np.append(random.random(20), 1e8)[:, None]
    for data in ({"points": places * [3, 4]}, {"distances": squareform(pdist(places))}):
        assert not embed(**data, method="classical").coordinates[:, 1].any()


@pytest.mark.parametrize("method", ITERATIVE)
@pytest.mark.parametrize("transform", ["ratio", "interval", "ordinal"])
@pytest.mark.parametrize("factor", [1e-300, 1e-20, 1e20, 1e100])
def test_the_size_of_initial_does_not_matter(random, method, transform, factor):
    square = noisy(random, 20, 2)
    start = embed(square).coordinates
    found, expected = (
        embed(square, initial=start * each, method=method, transform=transform) for each in (factor, 1)
    )
    assert found.stress.raw == pytest.approx(expected.stress.raw, rel=0.01)


@pytest.mark.parametrize("method", ITERATIVE)
@pytest.mark.parametrize("row", [0, 5])
def test_one_absurd_row_of_initial_spoils_nothing(random, method, row):
    start = (points := random.random((20, 2))).copy()
    start[row] = 1e90
    assert embed(points=points, initial=start, method=method).stress.stress1 < 1e-3


def test_tiny_pairs_beside_a_huge_one_are_no_remote_objects():
    assert embed(condensed=[5e-13, 2e-16, 8e13]).stress.stress1 == pytest.approx(3**-0.5)


@pytest.mark.parametrize("transform", ["interval", "ordinal"])
@pytest.mark.parametrize("seed", range(5))
def test_a_random_initial_map_does_not_trap_a_transform(transform, seed):
    points, start = np.random.default_rng(seed).normal(size=(2, 40, 2))
    assert embed(points=points, initial=1e50 * start, transform=transform).stress.stress1 < 1e-4

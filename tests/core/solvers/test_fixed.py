"""Fixed points stay exactly, and the rest of the map is the best one around them."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.datasets import load_digits

from benchmarks import scenes
from proximap import InputError, Pairs, embed, evaluate
from tests.core.plain import ITERATIVE, assert_never_rises, codes, distances_of, noisy, stress_of, symmetric

DISTORTIONS = {"ratio": lambda d: d, "interval": lambda d: (d + 5) / 1000, "ordinal": lambda d: 300 * d**0.5}


def first_fixed(truth, count):
    return np.where(np.arange(len(truth))[:, None] < count, truth, np.nan)


def errors(result, truth):
    return np.linalg.norm(result.coordinates - truth, axis=1)


@pytest.fixture
def site(random):
    """Positions on a national grid, far from its origin, and their noisy distances."""
    truth = 50 * random.random((40, 2)) + [4e5, 5e6]
    return truth, np.abs(random.normal(pdist(truth), 0.1))


@pytest.mark.parametrize("weighting", [None, "sammon", "elastic"])
@pytest.mark.parametrize("transform", DISTORTIONS)
@pytest.mark.parametrize("method", ITERATIVE)
def test_fixed_points_give_the_map_its_frame_and_a_transform_its_unit(site, method, transform, weighting):
    truth, distances = site
    data = {"condensed": DISTORTIONS[transform](distances), "transform": transform, "weighting": weighting}
    result = embed(**data, fixed=first_fixed(truth, 4), method=method)
    assert (result.coordinates[:4] == truth[:4]).all()
    assert errors(result, truth).max() < 0.3
    assert (result.converged, codes(result)) == (True, [])
    assert evaluate(result, **data, fixed=first_fixed(truth, 4)).stress == result.stress
    assert evaluate(result, **data).stress.stress1 == pytest.approx(result.stress.stress1)
    if method != "auto":
        assert_never_rises(result)


@pytest.mark.parametrize("method", ITERATIVE)
@pytest.mark.parametrize("seed", range(4))
def test_no_lower_stress_lies_near_the_map(method, seed):
    random, size, dimensions = np.random.default_rng(seed), 12, 1 + seed % 3
    square, weights = noisy(random, size), symmetric(random, size) if seed % 2 else None
    fixed = first_fixed(2 * random.normal(size=(size, dimensions)), 1 + seed)
    result = embed(
        square, weights=weights, fixed=fixed, dimensions=dimensions, method=method, tolerance=1e-12
    )

    def stress(flat):
        return stress_of(np.where(np.isnan(fixed), flat.reshape(fixed.shape), fixed), square, weights)[0]

    assert result.stress.raw == pytest.approx(stress(result.coordinates))
    assert result.stress.raw <= minimize(stress, result.coordinates.ravel()).fun * (1 + 1e-6)
    if method == "auto":
        starts = 2 * random.normal(size=(3, fixed.size))
        assert result.stress.raw <= min(minimize(stress, start).fun for start in starts) * (1 + 1e-6)


def test_smacof_takes_the_guttman_step_of_the_free_objects(random):
    square, start = noisy(random, 9), random.normal(size=(9, 2))
    for weights in (1 - np.eye(9), symmetric(random, 9)):
        laplacian = np.diag(weights.sum(axis=1)) - weights
        pulls = weights * square / (distances_of(start) + np.eye(9))
        target = (np.diag(pulls.sum(axis=1)) - pulls) @ start - laplacian[:, :3] @ start[:3]
        found = embed(
            square,
            weights=weights,
            fixed=first_fixed(start, 3),
            initial=start,
            method="smacof",
            max_iterations=1,
        )
        np.testing.assert_allclose(found.coordinates[3:], np.linalg.solve(laplacian[3:, 3:], target[3:]))


@pytest.mark.parametrize("shape", ["hall", "U", "T", "ring"])
def test_near_pairs_reach_the_fit_from_the_truth(shape):
    scene = scenes.survey(shape, seed=41, bad=0)
    result, best = embed(pairs=scene.pairs, fixed=scene.fixed), scenes.fit_from_truth(scene)
    assert result.stress.raw <= 1.01 * evaluate(best, pairs=scene.pairs).stress.raw
    assert np.median(errors(result, scene.truth)) < 0.4
    assert not {"fixed_conflict", "mirror_ambiguous"} & set(codes(result))


@pytest.mark.parametrize("seed", range(6))
def test_fixed_points_settle_a_wing_that_the_pairs_leave_open(seed):
    scene = scenes.survey("S", seed=105, bad=0)
    best = evaluate(scenes.fit_from_truth(scene), pairs=scene.pairs).stress.raw
    assert embed(pairs=scene.pairs, fixed=scene.fixed, seed=seed).stress.raw < 1.03 * best


@pytest.mark.parametrize("options", [{}, {"transform": "interval"}, {"method": "smacof"}, {"loss": "robust"}])
@pytest.mark.parametrize("apart", [100, 1e6])
def test_fixed_points_connect_groups(random, options, apart):
    truth = 10 * random.random((31, 2)) + apart * (np.arange(31)[:, None] % 2)
    truth[30] = -50  # It is in no pair.
    square = np.where(distances_of(truth) < 20, distances_of(truth), np.nan)
    fixed = first_fixed(truth, 6)
    fixed[30] = truth[30]
    with pytest.raises(InputError, match="give each some `fixed` points"):
        embed(square, fixed=first_fixed(truth, 1), **options)
    result = embed(square, fixed=fixed, **options)
    assert errors(result, truth).max() < 1e-2
    assert codes(result) == []


def test_tags_that_range_only_to_beacons(random):
    truth = 30 * random.random((2005, 2))
    tags, beacons = np.divmod(np.arange(10_000), 5)
    pairs = Pairs(tags + 5, beacons, cdist(truth[5:], truth[:5]).ravel())
    assert errors(embed(pairs=pairs, fixed=first_fixed(truth, 5)), truth).max() < 1e-6


@pytest.mark.parametrize("count", [3, 5500, 6000])
def test_many_points(random, count):
    truth = random.normal(size=(6000, 2)) * [3, 1] + 100
    result = embed(points=truth @ [[0, 1, 0], [1, 0, 0]], fixed=first_fixed(truth, count))
    assert (result.coordinates[:count] == truth[:count]).all()
    assert errors(result, truth).max() < 1e-4
    assert codes(result) == ["sampled"]


@pytest.mark.parametrize("options", [{}, {"transform": "ordinal"}, {"weighting": "sammon"}])
def test_a_map_grows_at_little_cost_in_stress(random, options):
    frame = pd.DataFrame(load_digits().data[:400], [f"digit {number}" for number in range(400)])
    old = embed(points=frame[:380], **options)
    grown = embed(points=(shuffled := frame.sample(frac=1, random_state=0)), fixed=old, **options)
    assert (pd.DataFrame(grown.coordinates, grown.labels).loc[old.labels] == old.coordinates).all(axis=None)
    assert grown.stress.raw < 1.02 * embed(points=shuffled, **options).stress.raw
    assert not {"fixed_conflict", "mirror_ambiguous"} & set(codes(grown))


def test_duplicates_of_a_fixed_object_join_it_under_a_weighting(site):
    truth = np.vstack([site[0], site[0][[0, 0, 9]]])
    result = embed(distances_of(truth), fixed=first_fixed(truth, 3), weighting="elastic")
    assert errors(result, truth).max() < 1e-6


def test_the_answer_is_the_same_for_any_threads_and_form_of_fixed(site):
    truth, distances = site
    labels = [f"device {number}" for number in range(len(truth))]
    forms = (
        first_fixed(truth, 3),
        [*truth[:3].tolist(), *[None] * 37],
        dict(zip(labels[2::-1], truth[2::-1], strict=True)),
    )
    one, *others = (
        embed(condensed=distances, labels=labels, fixed=form, threads=1 + index)
        for index, form in enumerate(forms)
    )
    assert all((other.coordinates == one.coordinates).all() for other in others)
    assert (
        embed(condensed=distances, fixed=[None] * 40).coordinates == embed(condensed=distances).coordinates
    ).all()


def test_an_initial_map_in_another_frame_is_moved_onto_the_fixed_points(site):
    truth, distances = site
    result = embed(condensed=distances, fixed=first_fixed(truth, 4), initial=embed(condensed=distances))
    assert errors(result, truth).max() < 0.3


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"fixed": [[0, 0], None]}, "2 rows for 3 objects"),
        ({"fixed": [[0, 0, 0], None, None]}, "3 columns, but `dimensions` is 2"),
        ({"fixed": [[0, None], None, None]}, r"`fixed`\[0\]\[1\] is missing"),
        ({"fixed": [[0, np.inf], None, None]}, "infinite"),
        ({"fixed": [[0, 1e100], None, None]}, "Use one unit"),
        ({"fixed": [[0, 0], None, None], "method": "classical"}, "classical takes no `fixed`"),
        ({"fixed": {"x": [0, 0]}, "labels": list("abc")}, "No label of `fixed`"),
    ],
)
def test_refusals(given, message):
    with pytest.raises(InputError, match=message):
        embed(condensed=[3, 4, 5], **given)


class TestWarnings:
    @pytest.mark.parametrize("count", [1, 2])
    def test_too_few_fixed_points(self, site, count):
        result = embed(condensed=site[1], fixed=first_fixed(site[0], count))
        assert codes(result) == ["mirror_ambiguous"]
        assert result.stress.raw < 1.02 * embed(condensed=site[1]).stress.raw

    def test_one_group_has_too_few(self, random):
        truth = 10 * random.random((20, 2)) + 100 * (np.arange(20)[:, None] % 2)
        square = np.where(distances_of(truth) < 20, distances_of(truth), np.nan)
        warnings = {each.code: each.message for each in embed(square, fixed=first_fixed(truth, 5)).warnings}
        assert "object 5, object 7," in warnings["mirror_ambiguous"]

    def test_beacons_on_a_ceiling_leave_the_side_to_an_initial_map(self, random):
        truth = random.random((30, 3)) * [20, 20, 2]
        truth[:5, 2] = random.normal(4, 0.01, 5)
        data = {
            "condensed": random.normal(pdist(truth), 0.05),
            "fixed": first_fixed(truth, 5),
            "dimensions": 3,
        }
        assert codes(embed(**data)) == ["mirror_ambiguous"]
        for side in (-1, 1):
            result = embed(**data, initial=truth * [1, 1, 0] + [0, 0, 4 + 3 * side])
            assert (np.sign(result.coordinates[5:, 2] - 4) == side).all()
            assert codes(result) == []

    @pytest.mark.parametrize("loss", ["squared", "robust"])
    def test_a_mistyped_position_is_named(self, site, loss):
        fixed = first_fixed(site[0], 6)
        fixed[4, 0] += 9
        (warning,) = embed(condensed=site[1], fixed=fixed, loss=loss).warnings
        assert warning.code == "fixed_conflict"
        assert " object 4 " in warning.message

    @pytest.mark.parametrize("size", [40, 6000])
    def test_positions_in_another_unit(self, random, size):
        truth = random.random((size, 2))
        warnings = embed(points=truth, fixed=first_fixed(3.28 * truth, 5)).warnings
        assert (
            "about 3.3 times as far apart" in {each.code: each.message for each in warnings}["fixed_conflict"]
        )

    def test_the_fixed_points_own_pairs_are_not_needed(self, site):
        square = squareform(site[1])
        square[:20, :20] = square[20:, 20:] = np.nan
        assert codes(embed(square, fixed=first_fixed(site[0], 20))) == ["missing_pairs"]


@pytest.mark.parametrize("held", [300, 5900])
def test_many_points_conflict_with_the_map_of_another_metric_and_not_with_their_own(random, held):
    points = random.normal(size=(6, 32))[random.integers(6, size=6000)] + random.normal(0, 0.7, (6000, 32))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    fixed = np.full((6000, 2), np.nan)
    fixed[:held] = embed(points=points[:held], metric="cosine").coordinates
    assert "fixed_conflict" in codes(embed(points=points, fixed=fixed))
    assert "fixed_conflict" not in codes(embed(points=points, fixed=fixed, metric="cosine"))


def test_a_sample_of_many_dimensions_is_no_conflict(random):
    points, fixed = random.normal(size=(6000, 8)) + 1, np.full((6000, 2), np.nan)
    fixed[:5900] = embed(points=points[:5900], metric="cosine").coordinates
    assert "fixed_conflict" not in codes(embed(points=points, fixed=fixed, metric="cosine"))


@pytest.mark.parametrize("transform", ["interval", "ordinal"])
@pytest.mark.parametrize("seed", range(3))
def test_echoes_under_a_transform_are_not_blamed_on_the_fixed_points(seed, transform):
    random = np.random.default_rng(seed)
    ranges = pdist(truth := random.uniform(0, 100, (30, 2))) + random.normal(0, 0.2, 435)
    ranges[random.choice(435, 15, replace=False)] += 40
    given = {"condensed": abs(ranges), "loss": "robust", "transform": transform}
    fixed = first_fixed(truth, 5)
    assert "fixed_conflict" not in codes(embed(**given, fixed=fixed))
    fixed[0] += 15
    assert "fixed_conflict" in codes(embed(**given, fixed=fixed))


def test_a_window_of_numbered_objects_may_slide_by_one(random):
    truth, names = random.normal(size=(11, 2)), list(map(str, range(11)))
    before = embed(points=truth[:10], labels=names[:10])
    after = embed(points=truth[1:], labels=names[1:], fixed=before)
    assert (after.coordinates[:9] == before.coordinates[1:]).all()

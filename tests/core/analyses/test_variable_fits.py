import json
from dataclasses import asdict
from itertools import permutations

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.spatial.distance import pdist, squareform
from scipy.stats import f_oneway

from benchmarks import false_rates
from proximap import InputError, embed, evaluate
from proximap.analyses import variables as analysis
from proximap.inputs import limits
from proximap_service.formats.writers import to_json

RANDOM = np.random.default_rng(0)
COUNTS = RANDOM.poisson(RANDOM.gamma(0.5, 4, (30, 12))) + np.eye(30, 12)
BRAY = squareform(pdist(COUNTS, "braycurtis"))
MAP = RANDOM.normal(size=(30, 2))


def fits(variables, distances=BRAY, coordinates=MAP, **options):
    return evaluate(coordinates, distances, variables=variables, include=["variables"], **options).variables


def close(expected):
    return pytest.approx(expected, rel=1e-8, abs=1e-10)


def within_chance(p):
    return pytest.approx(p, abs=4 * np.sqrt(2 * p * (1 - p) / 9999) + 2e-4)


@pytest.mark.parametrize("name", ["dune", "varespec"])
def test_all_statistics_equal_vegans(shared, name):
    case = json.loads((shared / "reference" / "models" / f"{name}_variables.json").read_text())
    result = embed(
        points=case["points"],
        features=case["features"],
        variables=case["variables"],
        metric="braycurtis",
        method="classical",
        include=["variables", "features"],
        dispersion_centre="centroid",
        permutations=9999,
        seed=1,
    )
    signs = np.sign((result.coordinates * case["classical_braycurtis"]).sum(axis=0))
    assert [fit.name for fit in result.variables] == list(case["fits"])
    for fit, vegan in zip(result.variables, case["fits"].values(), strict=True):
        assert (fit.r2, fit.p) == (close(vegan["r2"]), within_chance(vegan["p"]))
        for test in {"permanova", "dispersion"} & set(vegan):
            expected = {
                key: (within_chance if key == "p" else close)(value) for key, value in vegan[test].items()
            }
            assert asdict(getattr(fit, test)) == expected
        if "direction" in vegan:
            assert fit.direction * signs == close(vegan["direction"])
        else:
            positions = {each.category: list(each.position * signs) for each in fit.centroids}
            assert positions == {key: close(value) for key, value in vegan["centroids"].items()}
    assert [feature.name for feature in result.features] == case["features"]
    positions = np.array([feature.position for feature in result.features])
    assert positions * signs == close(np.array(case["weighted_averages"]))


def gram(distances):
    centring = np.eye(len(distances)) - 1 / len(distances)
    return -centring @ distances**2 @ centring / 2


def plain_f(distances, design):
    """McArdle and Anderson's, by the hat matrix."""
    design = np.column_stack([np.ones(len(design)), design])
    hat, rank = design @ np.linalg.pinv(design), np.linalg.matrix_rank(design)
    explained, total = np.trace(hat @ gram(distances)), np.trace(gram(distances))
    return explained / (rank - 1) / ((total - explained) / (len(design) - rank))


@pytest.mark.parametrize("size", [7, 30, 257, 530])
def test_objects_without_a_value_are_left_out_of_non_euclidean_tests(size):
    random = np.random.default_rng(size)
    distances, coordinates = (
        squareform(random.random(size * (size - 1) // 2) ** 2),
        random.normal(size=(size, 3)),
    )
    numbers, codes = random.normal(size=size), random.permutation(size) % 2 + 2 * (np.arange(size) > 20)
    numbers[1], kept = np.nan, np.arange(size) != 2
    categories = [str(code) if keep else None for code, keep in zip(codes, kept, strict=True)]
    first, second = fits(
        {"x": numbers, "g": categories}, distances, coordinates, permutations=20, dispersion_centre="centroid"
    )

    known = ~np.isnan(numbers)
    assert first.objects == second.objects == size - 1
    assert first.permanova.f == close(plain_f(distances[known][:, known], numbers[known]))
    slopes = np.linalg.lstsq(np.column_stack([coordinates, np.ones(size)])[known], numbers[known])[0][:3]
    assert first.direction == close(slopes / np.linalg.norm(slopes))
    assert first.r2 == close(np.corrcoef(coordinates[known] @ slopes, numbers[known])[0, 1] ** 2)

    distances, codes = distances[kept][:, kept], codes[kept]
    assert second.permanova.f == close(plain_f(distances, np.eye(4)[codes]))
    values, vectors = np.linalg.eigh(gram(distances))
    groups = [vectors[codes == code] for code in set(codes)]
    spreads = [np.sqrt(((rows - rows.mean(axis=0)) ** 2 @ values).clip(0)) for rows in groups]
    assert second.dispersion.f == close(f_oneway(*spreads).statistic)
    assert second.centroids[0].covariance == close(np.cov(coordinates[kept][codes == 0].T))


@pytest.mark.parametrize("values", [list("aaabbb"), list("aabbcc"), [0, 0, 1, 1, 1, 5]])
@pytest.mark.parametrize("strata", [None, list("xyxyxy")])
def test_p_is_that_of_all_permutations_with_ties_counted(values, strata):
    points = np.array([[0, 0], [1, 0], [0, 1], [1, 1], [2, 1], [1, 2]]) * 0.1
    distances = squareform(pdist(points, "cityblock"))
    design = np.array(values) if values[0] == 0 else np.eye(3)[np.unique(values, return_inverse=True)[1]]
    orders = [
        list(order) for order in permutations(range(6)) if not strata or [strata[i] for i in order] == strata
    ]
    every = np.array([plain_f(distances, design[order]) for order in orders])
    options = {"groups": strata, "strata": strata and "groups", "permutations": 9999}
    found = fits({"v": values}, distances, points, **options)[0]
    assert found.permanova.p == within_chance(np.mean(every >= every[0] - 1e-8))


def test_designs_equal_vegans(shared):
    def fits_in(name, **options):
        case = json.loads((shared / "reference" / "models" / f"{name}_designs.json").read_text())
        found = fits(
            case["variables"],
            squareform(pdist(case["points"], "braycurtis")),
            np.zeros((len(case["points"]), 1)),
            permutations=9999,
            **options,
        )
        return case, {fit.name: fit for fit in found}

    case, found = fits_in("dune")
    vegan = case["dispersion_about_medians"]
    # vegan's own search for the medians stops at about this precision.
    assert found["Management"].dispersion.f == pytest.approx(vegan["f"], rel=1e-5)
    assert found["Management"].dispersion.p == within_chance(vegan["p"])
    case, found = fits_in("pyrifos", strata="ditch", dispersion_centre="centroid")
    for name, key in (("dose", "dose_between_ditches"), ("week", "week_within_ditches")):
        assert found[name].permanova.f == close(case[key]["f"][0])
        assert found[name].permanova.p == within_chance(case[key]["p"][0])
    assert [fit.permuted for fit in found.values()] == ["objects", "within_strata", "strata"]


def squares_to_median(points):
    def total(centre):
        return np.linalg.norm(points - centre, axis=1).sum()

    def slope(centre):
        return ((centre - points) / np.linalg.norm(points - centre, axis=1)[:, None]).sum(axis=0)

    return ((points - minimize(total, points.mean(axis=0), jac=slope, tol=1e-10).x) ** 2).sum(axis=1)


def test_dispersion_is_about_the_medians_on_the_real_and_the_imaginary_axes():
    codes = np.append(np.arange(29) % 3, -1)
    values, vectors = np.linalg.eigh(gram(BRAY[:29, :29]))
    real, imaginary = (
        vectors[:, kept] * abs(values[kept]) ** 0.5 for kept in (values > 1e-9, values < -1e-9)
    )
    squares = [
        squares_to_median(real[rows]) - squares_to_median(imaginary[rows])
        for rows in (codes[:29] == code for code in range(3))
    ]
    [fit] = fits({"g": [str(code) if code >= 0 else None for code in codes]})
    assert fit.dispersion.f == pytest.approx(f_oneway(*(each.clip(0) ** 0.5 for each in squares)).statistic)


def test_dispersion_on_a_line_is_brown_and_forsythes():
    line, codes = np.append(MAP[:, 0] ** 3, [0.5] * 3), np.arange(33) % 3
    spreads = [abs(line[codes == code] - np.median(line[codes == code])) for code in range(3)]
    [fit] = fits({"g": list(map(str, codes))}, abs(line - line[:, None]), line[:, None])
    assert fit.dispersion.f == pytest.approx(f_oneway(*spreads).statistic, rel=1e-5)


def test_too_many_objects_for_medians_get_centroids_and_a_warning(monkeypatch):
    variables = {"g": list("abc") * 10}
    for module in (limits, analysis):
        monkeypatch.setattr(module, "MEDIANS", 29)
    found = evaluate(MAP, BRAY, variables=variables, include="variables")
    assert found.variables[0].dispersion == fits(variables, dispersion_centre="centroid")[0].dispersion
    assert ["about centroids" in notice.message for notice in found.warnings] == [True]


@pytest.mark.parametrize("centre", ["median", "centroid"])
@pytest.mark.parametrize("values", [list("aabbb"), [0, 0, 1, 2, 5]])
def test_a_variable_that_is_constant_within_strata_is_exchanged_between_them(values, centre):
    strata = np.repeat(np.arange(5), [2, 9, 3, 10, 6])

    def fit_of(order, **options):
        variables = {"v": np.array(order)[strata], "s": strata}
        return fits(variables, dispersion_centre=centre, **options)[0]

    every = [fit_of(order, permutations=0) for order in sorted(set(permutations(values)))]
    own, found = fit_of(values, permutations=0), fit_of(values, strata="s", permutations=9999)
    assert (found.permuted, found.r2, found.permanova.f) == ("strata", close(own.r2), close(own.permanova.f))
    assert found.p == within_chance(np.mean([each.r2 >= own.r2 - 1e-9 for each in every]))
    for test in ("permanova", "dispersion")[: 1 + bool(own.dispersion)]:
        f = getattr(own, test).f
        assert getattr(found, test).f == close(f)
        share = np.mean([getattr(each, test).f >= f - 1e-9 for each in every])
        assert getattr(found, test).p == within_chance(share)


@pytest.mark.parametrize("kind", ["Categories", "Numbers"])
def test_tests_between_strata_of_unequal_size_have_their_size(kind):
    ps = np.array([false_rates.plots_ps(kind, seed, permutations=19) for seed in range(300)])
    assert np.mean(ps[:, ~np.isnan(ps[0])] <= 0.1, axis=0) == pytest.approx(0.1, abs=0.05)


def test_the_variable_that_gives_the_strata_is_tested_as_categories_among_all_objects():
    codes = np.arange(30) % 3
    site, week = fits({"site": codes, "week": np.arange(30) // 3}, strata="site")
    assert to_json([site]) == to_json(fits({"site": list(map(str, codes))}))
    assert (site.permuted, week.permuted) == ("objects", "within_strata")


def test_what_cannot_be_tested_is_null():
    variables = {
        "constant": [1e9 + 0.1] * 30,
        "empty": [None] * 30,
        "two": [1, 2] + [None] * 28,
        "ids": list(map(str, range(30))),
        "one": ["a"] * 30,
        "pairs": [str(row // 2) for row in range(30)],
        "huge": np.resize([-1.7e308, 1.7e308, 0], 30),
    }
    *untested, pairs, huge = found = fits(variables)
    for fit in untested:
        assert {fit.r2, fit.p, fit.direction, fit.permanova, fit.dispersion} == {None}
        assert (fit.centroids is None) == (fit.name != "one")
    assert pairs.permanova.f > 0
    assert pairs.dispersion is None
    assert huge.r2 == close(fits({"x": np.resize([-1, 1, 0], 30)})[0].r2)
    assert b"NaN" not in json.dumps([asdict(fit) for fit in found], default=np.ndarray.tolist).encode()


def test_flat_maps_and_perfect_groups_give_no_wrong_number():
    points = np.repeat([[0.0], [1.0]], 6, axis=0)
    result = embed(
        points=points, groups=list("aaaaaabbbbbb"), variables={"x": points[:, 0]}, include="variables"
    )
    numbers, groups = result.variables
    assert abs(numbers.direction) == close([1, 0])
    assert (groups.permanova.f, groups.permanova.r2, groups.dispersion) == (None, close(1), None)
    assert groups.permanova.p < 0.01
    for fit in fits({"x": range(4), "g": list("aabb")}, np.zeros((4, 4)), np.zeros((4, 2))):
        assert fit.r2 is fit.permanova is None


def test_missing_pairs_leave_only_the_variables_that_avoid_them():
    distances = BRAY.copy()
    distances[0, 1] = distances[1, 0] = np.nan
    variables = {"all": range(30), "some": [None, *range(29)]}
    result = embed(distances, variables=variables, include="variables")
    assert result.variables[0].permanova is None
    assert result.variables[0].r2 > 0
    assert result.variables[1].permanova == fits(variables)[1].permanova
    assert "untested" in [notice.code for notice in result.warnings]


def test_more_points_than_a_matrix_holds_get_the_fits_on_the_map():
    points = RANDOM.normal(size=(5001, 2))
    result = embed(points=points, variables={"x": points[:, 0]}, method="classical", include="variables")
    assert (result.variables[0].r2, result.variables[0].p, result.variables[0].permanova) == (
        close(1),
        0.001,
        None,
    )
    assert "untested" in [notice.code for notice in result.warnings]


@pytest.mark.parametrize(
    "options",
    [{"weighting": "sammon"}, {"transform": "ordinal"}, {"method": "classical", "correction": "cailliez"}],
)
def test_permanova_is_on_the_dissimilarities_whatever_the_fit(options):
    variables = {"g": list("abc") * 10}
    found = embed(points=COUNTS, metric="braycurtis", variables=variables, include="variables", **options)
    assert asdict(found.variables[0].permanova) == close(asdict(fits(variables)[0].permanova))


def test_p_follows_the_seed_and_not_the_threads_or_the_other_variables():
    variables = {"g": list("abc") * 10, "x": RANDOM.normal(size=30)}
    usual = fits(variables, threads=1)
    assert to_json(usual) == to_json(fits(variables, threads=3)) != to_json(fits(variables, seed=1))
    assert to_json(usual[1:]) == to_json(fits({"x": variables["x"]}))
    assert fits(variables, permutations=0)[0].p is None


def test_features_are_fitted_after_preprocessing():
    table = np.column_stack([COUNTS, np.zeros(30)])
    result = embed(points=table, preprocess="relative", metric="braycurtis", include="features")
    shares = table / table.sum(axis=1, keepdims=True)
    as_variables = fits(dict(enumerate(shares.T, 1)), coordinates=result.coordinates, permutations=0)
    for feature, variable, column in zip(result.features[:-1], as_variables, shares.T, strict=False):
        assert (feature.name, feature.r2, feature.direction) == (
            variable.name,
            close(variable.r2),
            close(variable.direction),
        )
        assert feature.position == close(np.average(result.coordinates, axis=0, weights=column))
    assert asdict(result.features[-1]) == {
        "name": "13",
        "r2": None,
        "direction": None,
        "position": None,
        "taxon": None,
    }
    assert embed(points=COUNTS - 1, include="features").features[0].position is None


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"include": "variables"}, "needs `variables` or `groups`"),
        ({"include": "features"}, "needs `points`"),
        ({"include": "variables", "groups": ["a"] * 30, "strata": "site"}, "which is no variable"),
        ({"permutations": 99}, "only with include=variables"),
        ({"strata": "site"}, "only with include=variables"),
        ({"method": "classical", "seed": 1}, "does not apply to method=classical without include=variables"),
    ],
)
def test_what_makes_no_sense_is_refused(given, message):
    with pytest.raises(InputError, match=message):
        embed(BRAY, **given)


def test_an_evaluation_takes_no_other_part():
    with pytest.raises(InputError, match="only `quality`, `pairwise`"):
        evaluate(MAP, BRAY, include="shepard")
    with pytest.raises(InputError, match="only with include=variables"):
        evaluate(MAP, BRAY, seed=1)


def test_features_are_those_of_the_table_when_paths_are_mapped():
    result = embed(points=COUNTS, neighbours=5, shortest_paths=True, include="features")
    assert result.features[0].position == close(np.average(result.coordinates, axis=0, weights=COUNTS[:, 0]))


def test_dispersion_within_strata_is_that_of_all_regroupings():
    distances, values, strata = BRAY[:7, :7], np.array([*"aaabbb", None]), np.array(list("xxyxyyy"))
    centroids = {"dispersion_centre": "centroid"}
    orders = [[*order, 6] for order in permutations(range(6)) if (strata[list(order)] == strata[:6]).all()]
    every = [
        fits({"v": values[order]}, distances, MAP[:7], permutations=0, **centroids)[0].dispersion.f
        for order in orders
    ]
    found = fits({"v": values, "s": strata}, distances, MAP[:7], strata="s", permutations=4999, **centroids)[
        0
    ]
    assert found.dispersion.p == within_chance(np.mean(np.array(every) >= every[0] - 1e-8))


def test_objects_that_the_metadata_lacks_are_named():
    labels = [f"s-{index}" for index in range(len(COUNTS))]
    depths = {label: float(index) for index, label in enumerate(labels)}

    def messages(**variables):
        result = embed(points=COUNTS, labels=labels, variables=variables, include="variables", permutations=0)
        return [notice.message for notice in result.warnings if notice.code == "without_variables"]

    misspelled = {label.replace("s-3", "s.3"): depth for label, depth in depths.items()}
    [message] = messages(depth=misspelled)
    assert "'s-3'" in message
    assert not messages(depth=misspelled, height=depths)


def test_a_variable_that_gives_the_groups_is_tested_once_as_categories():
    codes = np.arange(30) % 3 + 1
    given = {"points": COUNTS, "include": "variables", "permutations": 99, "groups": list(map(str, codes))}
    [alone] = embed(**given).variables
    side, other = embed(**given, variables={"side": codes, "other": np.sort(codes)}).variables
    assert (side.name, side.direction, len(side.centroids)) == ("side", None, 3)
    assert side.permanova == alone.permanova
    assert other.centroids is None


def test_a_variable_that_varies_within_few_strata_is_warned_of():
    subjects = np.arange(30) // 3
    slipped = (subjects % 2) ^ (np.arange(30) == 0)
    for values, warned in ((subjects % 2, False), (np.arange(30) % 3, False), (slipped, True)):
        variables = {"treatment": values, "subject": subjects}
        result = evaluate(MAP, BRAY, variables=variables, include=["variables"], strata="subject")
        assert [(each.code, "treatment" in each.message) for each in result.warnings] == [
            ("untested", True)
        ] * warned

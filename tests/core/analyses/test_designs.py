"""PERMANOVA of several terms, pairwise tests and the Mantel test."""

import json
from itertools import permutations

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform
from scipy.stats import spearmanr

from benchmarks.null_designs import DESIGNS, p_values
from proximap import InputError, embed, evaluate
from tests.core.plain import codes, distances_of, noisy, with_gaps


def study(shared, name):
    case = json.loads((shared / "reference" / "models" / f"{name}_designs.json").read_text())
    return case, {
        "points": case["points"],
        "variables": case["variables"],
        "metric": "braycurtis",
        "method": "classical",
    }


def model_of(square, variables, terms, **options):
    return evaluate(
        np.zeros((len(square), 1)), square, variables=variables, terms=terms, include="permanova", **options
    )


def assert_near_p(found, expected):
    assert abs(found - expected) < 4 * np.sqrt(2 * expected / 9999) + 2e-4


def hat(*columns):
    design = np.column_stack([np.ones(len(columns[0])), *columns])
    return design @ np.linalg.pinv(design, 1e-10)


def dummies(codes):
    return np.unique(codes)[None] == np.asarray(codes)[:, None]


def gram_of(square):
    centring = np.eye(len(square)) - 1 / len(square)
    return -centring @ square**2 @ centring / 2


@pytest.mark.parametrize("kind", ["marginal", "sequential"])
def test_dune_equals_adonis2(shared, kind):
    case, data = study(shared, "dune")
    expected = case[kind]
    found = embed(
        **data, terms=expected["term"], term_tests=kind, include="permanova", permutations=9999
    ).permanova
    for name in ("term", "df", "r2", "f"):
        assert [getattr(term, name) for term in found.terms] == pytest.approx(expected[name])
    assert (found.objects, found.residual_df) == (20, 12)
    # For a sequential test `adonis2` permutes the data itself, which is the reduced model only of the first.
    for term, p in zip(found.terms[: 1 if kind == "sequential" else None], expected["p"], strict=False):
        assert_near_p(term.p, p)


@pytest.mark.parametrize(
    ("name", "permuted"), [("dose_between_ditches", "strata"), ("week_within_ditches", "within_strata")]
)
def test_pyrifos_equals_adonis2(shared, name, permuted):
    case, data = study(shared, "pyrifos")
    options = {"terms": name.partition("_")[0], "strata": "ditch", "permutations": 9999}
    (term,), expected = embed(**data, **options, include="permanova").permanova.terms, case[name]
    assert [term.df, term.r2, term.f] == pytest.approx([*expected["df"], *expected["r2"], *expected["f"]])
    assert term.permuted == permuted
    assert_near_p(term.p, *expected["p"])


def test_dunes_pairs_and_mantel_equal_vegans(shared):
    case, data = study(shared, "dune")
    found = embed(**data, include=["pairwise", "mantel"], compare_to_variables="A1", permutations=9999)
    (fit,) = [each for each in found.variables if each.name == "Management"]
    for test, expected in zip(fit.pairwise, case["pairwise"]["tests"], strict=True):
        assert [test.a, test.b, test.f, test.r2] == pytest.approx(
            [expected[key] for key in ("a", "b", "f", "r2")]
        )
        assert_near_p(test.p, expected["p"])
    assert [found.mantel.pearson, found.mantel.spearman] == pytest.approx(
        [case["mantel"]["pearson"], case["mantel"]["spearman"]]
    )
    assert_near_p(found.mantel.p, case["mantel"]["p"])


@pytest.mark.parametrize("kind", ["marginal", "sequential"])
def test_sums_of_squares_are_those_of_hat_matrices(random, kind):
    square, x = noisy(random, 40), random.normal(size=40)
    a, b = random.choice([*"pqr"], 40), random.choice([*"uv"], 40)
    columns = {"a": dummies(a), "x": x, "b": dummies(b), "a:b": dummies(np.char.add(a, b))}
    after = (
        {"a": "xb", "x": ["a", "b", "a:b"], "b": "ax", "a:b": "axb"}
        if kind == "marginal"
        else {"a": "", "x": "a", "b": "ax", "a:b": "axb"}
    )
    found = model_of(square, {"a": a, "b": b, "x": x}, list(columns), term_tests=kind).permanova
    gram, whole = gram_of(square), hat(*columns.values())
    assert found.residual_df == round(40 - whole.trace())
    for term in found.terms:
        given = [np.ones(40), *(columns[name] for name in after[term.term])]
        own = hat(*given, columns[term.term]) - hat(*given)
        assert term.df == round(own.trace())
        assert term.r2 == pytest.approx((own @ gram).trace() / gram.trace())
        assert term.f == pytest.approx(
            (own @ gram).trace() / term.df * found.residual_df / (gram - whole @ gram).trace()
        )


@pytest.mark.parametrize("kind", ["marginal", "sequential"])
def test_p_is_that_of_all_orders_of_the_reduced_models_residuals(random, kind):
    z = random.normal(size=7)
    x, square = z + random.normal(size=7), distances_of(random.normal(size=(7, 3)) + 3 * z[:, None])
    rest, whole = np.eye(7) - hat(z), hat(z, x)
    residuals = rest @ gram_of(square) @ rest
    moved = np.array([residuals[np.ix_(order, order)] for order in permutations(range(7))])
    ratios = (moved * (whole - hat(z))).sum(axis=(1, 2)) / (moved * (np.eye(7) - whole)).sum(axis=(1, 2))
    found = model_of(
        square, {"x": x, "z": z}, ["z", "x"], permutations=99_999, term_tests=kind
    ).permanova.terms[1]
    assert found.p == pytest.approx(np.mean(ratios >= ratios[0] - 1e-9), abs=0.006)


@pytest.mark.parametrize("name", DESIGNS)
def test_a_term_without_effect_is_rejected_about_as_often_as_the_level_says(name):
    found = p_values(name, trials=300, permutations=99)
    assert 0.02 <= np.mean(found <= 0.05) <= 0.09
    assert 0.42 < np.mean(found <= 0.5) < 0.58


def test_each_term_is_permuted_as_its_strata_allow_and_real_effects_are_found(random):
    plot, time = np.repeat(np.arange(12), 4), np.tile(np.arange(4), 12)
    dose = plot % 2
    points = (
        random.normal(size=(12, 5))[plot]
        + random.normal(size=(48, 5))
        + np.c_[dose, time, dose * time, dose, dose] * 2
    )
    variables = {"plot": plot, "time": time, "dose": dose}
    found = model_of(
        distances_of(points)[:45, :45],
        {name: each[:45] for name, each in variables.items()},
        ["dose", "time", "dose:time"],
        strata="plot",
    )
    assert [term.permuted for term in found.permanova.terms] == ["strata", "within_strata", "within_strata"]
    assert max(term.p for term in found.permanova.terms) < 0.01
    assert not found.warnings
    nested = model_of(distances_of(points), variables, ["plot", "time", "dose"], strata="plot")
    assert [(term.df, term.permuted) for term in nested.permanova.terms] == [
        (10, "objects"),
        (1, "within_strata"),
        (0, None),
    ]
    assert "'dose' is constant, or determined" in nested.warnings[0].message


def test_empty_cells_missing_values_and_a_saturated_model_are_told(random):
    square, a, b = noisy(random, 12), [*"ppppqqqqrrrr"], [*"uuvvuuvvuuuu"]
    empty = model_of(square, {"a": a, "b": b}, ["a", "b", "a:b"])
    assert "'a:b' has 1 of 2 degrees of freedom" in empty.warnings[0].message
    gappy = model_of(square, {"a": [None, *a[1:]], "b": b}, ["a", "b"])
    assert (gappy.permanova.objects, codes(gappy)) == (11, ["without_variables"])
    whole = model_of(square[1:, 1:], {"a": a[1:], "b": b[1:]}, ["a", "b"]).permanova
    assert [term.f for term in gappy.permanova.terms] == pytest.approx([term.f for term in whole.terms])
    saturated = model_of(square, {"id": [*"abcdefghijkl"]}, ["id"])
    assert (saturated.permanova.terms[0].f, saturated.permanova.terms[0].p) == (None, None)
    assert "nothing is left" in saturated.warnings[0].message


def test_too_few_permutations_are_told(random):
    variables = {"dose": [*"aaabbb"] * 4, "plot": [*"123456"] * 4}
    found = model_of(noisy(random, 24), variables, ["dose"], strata="plot", permutations=9999)
    assert codes(found) == ["few_permutations"]
    assert "'dose' (0.10)" in found.warnings[0].message
    assert "few_permutations" in codes(embed(noisy(random, 9), groups=[*"aaabbbccc"], include="pairwise"))


def test_a_pair_is_tested_as_its_objects_alone_would_be(random):
    groups = np.array([*"abcd"] * 8)
    square = distances_of(random.normal(size=(32, 3)) + 1.5 * (groups == "a")[:, None])
    found = embed(square, groups=groups, include="pairwise")
    assert found.options.include == ("pairwise", "variables")
    tests = found.variables[0].pairwise
    for test in tests:
        kept = np.isin(groups, [test.a, test.b])
        alone = (
            embed(square[np.ix_(kept, kept)], groups=groups[kept], include="variables").variables[0].permanova
        )
        assert [test.f, test.r2, test.p] == pytest.approx([alone.f, alone.r2, alone.p])
    ordered = sorted(test.p for test in tests)
    for test in tests:
        holm = max(min((6 - rank) * p, 1) for rank, p in enumerate(ordered) if p <= test.p)
        assert test.adjusted_p == pytest.approx(holm)


def test_mantel_follows_its_formula_over_all_orders(random):
    first, second = noisy(random, 6), np.round(noisy(random, 6))
    x, y = squareform(first), squareform(second)
    every = [
        np.corrcoef(x, squareform(second[np.ix_(order, order)]))[0, 1] for order in permutations(range(6))
    ]
    for given in (second, np.tril(second), np.where(np.tri(6), np.nan, second)):
        found = embed(first, compare_to=given, include="mantel", permutations=99_999).mantel
        assert [found.pearson, found.spearman] == pytest.approx([every[0], spearmanr(x, y)[0]])
        assert found.p == pytest.approx(np.mean(np.array(every) >= every[0] - 1e-9), abs=0.006)


def test_mantel_matches_by_label_and_measures_great_circles(random):
    pandas = pytest.importorskip("pandas")
    labels, places = [*"abcdefghij"], np.c_[random.uniform(-180, 180, 10), random.uniform(-80, 80, 10)]
    longitude, latitude = np.radians(places.T)
    arcs = np.arccos(
        1
        - pdist(
            np.c_[
                np.cos(latitude) * np.cos(longitude), np.cos(latitude) * np.sin(longitude), np.sin(latitude)
            ],
            "cosine",
        )
    )
    data = {"condensed": arcs, "labels": labels, "include": "mantel"}
    shuffled = pandas.DataFrame(squareform(arcs), labels, labels).iloc[::-1, random.permutation(10)]
    assert embed(**data, compare_to=shuffled).mantel.pearson == pytest.approx(1)
    for names, expected in ((["lon", "lat"], 1), (["x", "y"], np.corrcoef(arcs, pdist(places))[0, 1])):
        found = embed(**data, variables=dict(zip(names, places.T, strict=True)), compare_to_variables=names)
        assert found.mantel.pearson == pytest.approx(expected)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"include": "permanova"}, "needs `terms`"),
        ({"include": "permanova", "terms": "sight"}, "Did you mean 'site'"),
        ({"include": "permanova", "terms": "site", "strata": "plot"}, "`strata` names 'plot'"),
        ({"term_tests": "sequential"}, "include=permanova"),
        ({"include": "mantel"}, "either `compare_to`"),
        ({"compare_to": np.ones((9, 9))}, "only with include=mantel"),
        ({"include": "mantel", "compare_to": np.ones((8, 8))}, "over the 9 objects"),
        ({"include": "mantel", "compare_to": np.arange(81).reshape(9, 9)}, "two values"),
        ({"include": "mantel", "compare_to_variables": "site"}, "has categories"),
        ({"include": "permanova", "terms": "rare"}, "at least 3 objects"),
    ],
)
def test_what_cannot_be_tested_is_refused(random, options, reason):
    with pytest.raises(InputError, match=reason):
        embed(noisy(random, 9), variables={"site": [*"abcabcabc"], "rare": [1, 2] + [np.nan] * 7}, **options)


def test_a_model_needs_every_pair(random):
    with pytest.raises(InputError, match="are missing"):
        model_of(with_gaps(random, noisy(random, 9), 0.1), {"x": range(9)}, "x")


@pytest.mark.parametrize(
    ("values", "is_doubted"),
    [
        (np.arange("2020-01-01", "2020-01-21", dtype="datetime64[D]"), True),
        ([*np.arange(18) / 4, "n.d.", "n.d."], True),
        (["2020-01-01", "2020-06-01"] * 10, False),
        ([f"s{number}" for number in range(20)], False),
    ],
)
def test_dates_and_numbers_that_became_categories_are_pointed_out(random, values, is_doubted):
    found = embed(noisy(random, 20), variables={"x": values}, include=["variables"], permutations=99)
    assert ("untested" in codes(found)) == is_doubted


def test_mantel_says_that_it_cannot_test_between_strata(random):
    variables = {"plot": np.arange(20) // 4, "dose": np.arange(20) // 8}
    options = {"compare_to_variables": ["dose"], "strata": "plot", "include": ["mantel"]}
    found = embed(noisy(random, 20), variables=variables, **options)
    assert any("only within strata" in warning.message for warning in found.warnings)

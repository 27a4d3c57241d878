"""What values and names mean: tie strengths, an unread diagonal, coded categories, spellings, identities."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

import proximap as pm
from proximap.inputs.containers import Variable
from proximap.inputs.spellings import check_variable_spellings
from tests.core.plain import codes

TEXT = pm.Reading("pairs", "utf-8", 0, None, [], [])
POINTS = np.random.default_rng(3).random((12, 2))
SQUARE = squareform(pdist(POINTS))
GENOMES = np.array([93.75, 95.09, 94.48, 97.07, 95.37, 91.57, 91.72, 92.80, 92.98, 92.53])


def test_a_strength_is_the_inverse_of_a_length():
    ties = [("a", "b", 4), ("b", "a", 2), ("b", "c", 0.5), ("a", "c", 0), ("c", "c", 9)]
    found = pm.embed(edges=ties, edge_values="strength")
    np.testing.assert_allclose(pdist(found.coordinates), [0.25, 2.25, 2], 1e-4)
    assert pm.embed(edges=ties[:1], edge_values="length").coordinates.max() == pytest.approx(2)


@pytest.mark.parametrize("held", [7, -1, np.inf, 1e300])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"method": "classical", "include": ["spectrum"]},
        {"method": "smacof"},
        {"method": "geometric", "weighting": "sammon"},
        {"transform": "ordinal", "include": ["quality", "variables"], "groups": ["a", "b"] * 6},
        {"neighbours": 5, "shortest_paths": True},
    ],
)
def test_an_ignored_diagonal_may_hold_anything(held, options):
    square = np.where(np.eye(12), held, SQUARE)
    found = pm.embed(square, ignore_diagonal=True, **options)
    np.testing.assert_array_equal(found.coordinates, pm.embed(SQUARE, **options).coordinates)
    assert (square.diagonal() == held).all()


def test_a_diagonal_is_ignored_in_every_form():
    square, (first, second) = SQUARE + 5 * np.eye(12), np.triu_indices(12)
    for data in (
        {"distances": [row[: i + 1] for i, row in enumerate(square)]},
        {"pairs": pm.Pairs(first, second, square[first, second])},
        {"sources": [square, square]},
    ):
        found = pm.embed(**data, ignore_diagonal=True)
        assert (len(found.coordinates), found.stress.stress1 < 1e-4) == (12, True)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"edges": [("a", "b", -1)], "edge_values": "strength"}, "a strength is zero or more"),
        ({"edges": [("a", "b", 1e-320)], "edge_values": "strength"}, "too weak"),
        ({"edges": [("a", "b", 1)], "edge_values": "strength", "similarity": "complement"}, "Keep one"),
        ({"condensed": [1], "edge_values": "length"}, "only to `edges`"),
        ({"points": POINTS, "ignore_diagonal": True}, "does not apply to `points`"),
        ({"distances": SQUARE + np.eye(12)}, "`ignore_diagonal`"),
        ({"distances": SQUARE, "categorical": ["plot"]}, "neither a feature nor a variable"),
        (
            {"condensed": [1, -1, -1], "missing_values": [-1], "labels": ["A", "B", "Deal"]},
            "'Deal' has no distance",
        ),
        ({"pairs": {("a", "b"): 1, ("c", "d"): 1}}, "2 groups"),
        (
            {
                "points": POINTS,
                "labels": ["plum", "fig"] * 6,
                "reading": replace(TEXT, label_column="product"),
            },
            "colour by that column: set `group_column` to 'product'",
        ),
    ],
)
def test_refusals(given, message):
    with pytest.raises(pm.InputError, match=message):
        pm.embed(**given)


def test_a_coded_variable_is_tested_as_its_categories():
    def fit(column, **given):
        return pm.embed(SQUARE, variables={"plot": column}, include=["variables"], **given).variables[0]

    plots = [1, 2, 3] * 4
    expected = fit(list(map(str, plots)))
    assert fit(plots, categorical=["plot"]).permanova == expected.permanova != fit(plots).permanova
    assert fit(plots, groups=list(map(str, plots))).permanova == expected.permanova
    assert fit(plots, strata="plot").centroids
    assert fit(list(range(12)), groups=list(map(str, range(12)))).centroids is None


@pytest.mark.parametrize("other", ["north", "North.", "NORTH, "])
@pytest.mark.parametrize("field", ["pairs", "edges", "groups"])
def test_two_spellings_in_a_file_are_refused(field, other):
    data = {field: {("North", "x"): 1, ("x", other): 1}}
    if field == "groups":
        data = {"points": POINTS, "groups": ["North", other] * 6}
    with pytest.raises(pm.InputError, match=f"'North' and '{other}'.*exact_names"):
        pm.embed(**data, reading=TEXT)
    pm.embed(**data)
    pm.embed(**data, reading=TEXT, exact_names=True)
    pm.embed(**data, reading=TEXT, is_accepted=True)
    pm.embed(**data, reading=replace(TEXT, format="npz", encoding=None))


def test_names_that_rightly_differ_are_left_alone():
    for one, other in (("a", "A"), ("A+", "A-"), ("?", ".")):
        pm.embed(edges=[(one, "x"), ("x", other)], reading=TEXT)
    pm.embed(edges=[("Bb", "bb"), ("bb", "x")], reading=TEXT)


def test_a_variables_spellings_are_checked_on_request():
    variables = [Variable("ph", numbers=np.ones(3)), Variable("habitat", categories=["North", None, "north"])]
    with pytest.raises(pm.InputError, match="'habitat' has the categories 'North' and 'north'"):
        check_variable_spellings(variables, pm.Options())
    check_variable_spellings(variables, pm.Options(exact_names=True))


@pytest.mark.parametrize("ceiling", [1, 100])
def test_a_few_identities_are_not_read_as_distances(ceiling):
    values = GENOMES * ceiling / 100
    with pytest.raises(pm.InputError, match=f"look like similarities.*similarity_max={ceiling}`"):
        pm.embed(condensed=values, reading=TEXT)
    assert "suspected_similarity" in codes(pm.embed(condensed=values, reading=TEXT, is_accepted=True))
    for options in ({"similarity": "none"}, {"similarity": "complement", "similarity_max": ceiling}):
        assert "suspected_similarity" not in codes(pm.embed(condensed=values, reading=TEXT, **options))


def test_saturated_distances_are_no_identities(random):
    for _ in range(20):
        counts = random.poisson(3, (8, 60)) * (random.random((8, 60)) < 0.12)
        pm.prepare(pm.Data(condensed=pdist(counts, "braycurtis"), reading=TEXT), pm.Options())

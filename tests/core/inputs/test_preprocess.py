import json

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist

import proximap as pm
from proximap.runtime.run import Run

COUNTS = np.random.default_rng(0).poisson(1.5, (14, 9)).astype(float)
NAMES = list("abcdefghi")


def distances_of(points, **options):
    with Run(1) as run:
        return pm.prepare(pm.Data(points=points), pm.Options(**options)).cloud.square(slice(None), run)[0]


@pytest.mark.parametrize("case", ["dune", "varespec"])
@pytest.mark.parametrize(
    ("key", "steps", "metric"),
    [
        ("hellinger", ["hellinger"], "euclidean"),
        ("hellinger", ["relative", "sqrt"], "euclidean"),
        ("relative_braycurtis", ["relative"], "braycurtis"),
        ("sqrt_wisconsin_braycurtis", ["sqrt", "wisconsin"], "braycurtis"),
        ("clr_plus_1", ["clr"], "euclidean"),
    ],
)
def test_distances_equal_vegans(shared, case, key, steps, metric):
    known = json.loads((shared / "reference" / "models" / f"{case}_variables.json").read_text())
    plus_1 = {"pseudocount": 1} if "clr" in steps else {}
    found = distances_of(known["points"], preprocess=steps, metric=metric, **plus_1)[0]
    np.testing.assert_allclose(found, known["first_row_of_distances"][key], atol=1e-10)


def by_totals(table):
    return table / table.sum(axis=1, keepdims=True)


def wisconsin(table):
    return by_totals(table / table.max(axis=0))


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        (["sqrt", "sqrt"], COUNTS**0.25),
        (["sqrt", "relative"], by_totals(np.sqrt(COUNTS))),
        (["relative", "sqrt", "relative"], by_totals(np.sqrt(by_totals(COUNTS)))),
        (["wisconsin", "log1p", "wisconsin"], wisconsin(np.log(1 + wisconsin(COUNTS)))),
        (["presence"], COUNTS > 0),
    ],
)
def test_steps_run_in_order_and_may_repeat(steps, expected):
    given = COUNTS.copy()
    found = distances_of(given, preprocess=steps)
    np.testing.assert_allclose(found[np.triu_indices(14, 1)], pdist(expected), atol=1e-12)
    np.testing.assert_array_equal(given, COUNTS)


def test_standardize_comes_after_the_steps():
    logs = np.log1p(COUNTS)
    found = distances_of(COUNTS, preprocess=["log1p"], standardize=True)
    np.testing.assert_allclose(found[np.triu_indices(14, 1)], pdist(logs / logs.std(axis=0, ddof=1)))


def test_a_projection_uses_the_column_maxima_of_the_mapped_table():
    options = pm.Options(preprocess=["sqrt", "wisconsin"], metric="braycurtis", method="classical")
    problem = pm.prepare(pm.Data(points=COUNTS), options)
    result = pm.solve(problem)
    placed = pm.project(result, points=COUNTS[3:5], source=problem)
    np.testing.assert_allclose(placed.coordinates, result.coordinates[3:5], atol=1e-9)
    with pytest.raises(pm.InputError, match="is negative"):
        pm.project(result, points=-COUNTS[:1], source=problem)


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"points": COUNTS - 1, "preprocess": ["log1p"]}, "is negative, but preprocess=log1p"),
        (
            {"points": [[1, 2], [0, 0], [3, 1]], "labels": ["a", "b", "c"], "preprocess": ["hellinger"]},
            "zero for .b., and preprocess=hellinger",
        ),
        ({"points": COUNTS, "preprocess": ["clr", "sqrt"]}, "Put it last"),
        ({"points": COUNTS, "preprocess": ["clr"], "metric": "braycurtis"}, "destroy the counts"),
        ({"points": COUNTS, "preprocess": {"sqrt", "relative"}}, "must be one of"),
        ({"points": COUNTS, "preprocess": ["sqrt"] * 9}, "at most 8 steps"),
        ({"condensed": [3, 4, 5], "preprocess": ["sqrt"]}, "only to `points`"),
        ({"condensed": [3, 4, 5], "features": ["a"]}, "columns of `points`"),
        ({"points": COUNTS, "features": NAMES[1:]}, "8 names for the 9 columns"),
        ({"points": COUNTS, "features": ["a"] * 9}, "must be unique"),
        ({"points": COUNTS, "features": [0.5] * 9}, "list of strings"),
        ({"points": pd.DataFrame(COUNTS, columns=NAMES), "features": ["a", "z"]}, "no column for .z."),
    ],
)
def test_refusals_name_the_cause(given, words):
    with pytest.raises(pm.InputError, match=words):
        pm.embed(**given)


def test_features_come_from_a_frame_and_choose_its_columns():
    frame = pd.DataFrame(COUNTS, columns=NAMES)
    assert pm.prepare(pm.Data(points=frame), pm.Options()).features == NAMES
    assert pm.prepare(pm.Data(points=pd.DataFrame(COUNTS)), pm.Options()).features is None
    chosen = pm.prepare(pm.Data(points=frame, features=["c", "a"]), pm.Options(preprocess=["sqrt"]))
    assert chosen.features == ["c", "a"]
    np.testing.assert_array_equal(chosen.cloud.points, COUNTS[:, [2, 0]])


def aitchison(table):
    return pdist(np.log(table) - np.log(table).mean(axis=1, keepdims=True))


@pytest.mark.parametrize("total", [0.97, 1, 100])
def test_clr_of_proportions_adds_half_the_smallest_whatever_their_unit(total):
    shares = by_totals(COUNTS)
    half = shares[shares > 0].min() / 2
    found = pm.embed(points=total * shares, preprocess=["clr"], method="classical", dimensions=8)
    assert found.options.pseudocount == pytest.approx(total * half)
    assert pdist(found.coordinates) == pytest.approx(aitchison(shares + half))
    after = pm.embed(points=COUNTS, preprocess=["relative", "clr"], method="classical", dimensions=8)
    assert pdist(after.coordinates) == pytest.approx(aitchison(shares + half))


@pytest.mark.parametrize(("given", "added"), [(None, 1), (0.25, 0.25)])
def test_clr_of_counts_adds_one_or_what_is_given(given, added):
    found = distances_of(2 * COUNTS, preprocess=["clr"], pseudocount=given)
    assert found[np.triu_indices(14, 1)] == pytest.approx(aitchison(2 * COUNTS + added))


def test_a_projection_adds_the_pseudocount_of_the_mapped_table():
    problem = pm.prepare(
        pm.Data(points=by_totals(COUNTS)), pm.Options(preprocess=["clr"], method="classical")
    )
    result, row = pm.solve(problem), COUNTS.sum(axis=1).argmin()
    placed = pm.project(result, points=by_totals(COUNTS)[[row]], source=problem)
    assert placed.coordinates[0] == pytest.approx(result.coordinates[row])

import tracemalloc
from dataclasses import asdict

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

import proximap as pm
from benchmarks import false_rates
from proximap.errors import LimitError
from proximap.operations.declaration import Arguments
from proximap.operations.embed import EMBED
from proximap.pairs import rarefying
from proximap.runtime.run import Run
from proximap_service.formats.writers import to_json

RANDOM = np.random.default_rng(0)
SITES = np.arange(18) % 2
SHARES = RANDOM.dirichlet(np.full(60, 0.5), 2)[SITES] * RANDOM.lognormal(0, 0.4, (18, 60))
TOTALS = [300, 40, *RANDOM.integers(600, 3000, 16)]  # The second is under a tenth of the median.
COUNTS = RANDOM.multinomial(TOTALS, SHARES / SHARES.sum(axis=1, keepdims=True)).astype(float)
LABELS, GROUPS = [f"s{row}" for row in range(18)], list(map(str, SITES))
RAREFIED = {"points": COUNTS, "labels": LABELS, "preprocess": ["rarefy"], "metric": "braycurtis"}


def problem_of(points=COUNTS, **options):
    return pm.prepare(pm.Data(points=points), pm.Options(**{"preprocess": ["rarefy"]} | options))


def distances_of(problem):
    with Run(1) as run:
        return squareform(problem.cloud.square(slice(None), run)[0])


def messages(result, code):
    return [notice.message for notice in result.warnings if notice.code == code]


def test_distances_are_the_mean_over_plain_draws_of_reads(random):
    def drawn(row):
        reads = np.repeat(np.arange(60), row.astype(int))
        return np.bincount(random.choice(reads, 300, replace=False), minlength=60)

    deep = np.delete(COUNTS, 1, axis=0)
    plain = np.array([pdist([drawn(row) for row in deep], "braycurtis") for _ in range(200)])
    errors = (distances_of(problem_of(deep, metric="braycurtis")) - plain.mean(axis=0)) / plain.std(axis=0)
    assert abs(errors.mean()) < 0.15
    assert 0.1 < errors.std() < 0.3  # 1/√25.


@pytest.mark.parametrize("reads", [1, 10**5], ids=["read by read", "by variates"])
def test_draws_have_the_hypergeometric_mean_and_variance(reads):
    row = reads * np.array([[0, 1, 2, 5, 0, 12, 20]])
    total, depth = 40 * reads, 10 * reads
    drawn = rarefying.Rarefying(depth, 4000, seed=0)(row)[0]
    assert (drawn.sum(axis=1) == depth).all()
    assert (drawn <= row).all()
    shares = row[0] / total
    assert drawn.mean(axis=0) == pytest.approx(depth * shares, rel=0.1)
    assert drawn.var(axis=0) == pytest.approx(depth * shares * (1 - shares) * 0.75, rel=0.12)


def by_totals(table):
    return table / table.sum(axis=1, keepdims=True)


def centred_logs(table):
    return np.log1p(table) - np.log1p(table).mean(axis=1, keepdims=True)


def scaled(table, sizes):
    return table / np.where(sizes, sizes, 1)


@pytest.mark.parametrize(
    ("steps", "options", "plain"),
    [
        *(
            (
                [],
                {"metric": name},
                lambda table, name=name: pdist(table, name.replace("manhattan", "cityblock")),
            )
            for name in (
                "euclidean",
                "manhattan",
                "chebyshev",
                "cosine",
                "correlation",
                "hamming",
                "braycurtis",
            )
        ),
        ([], {"metric": "minkowski", "p": 3}, lambda table: pdist(table, "minkowski", p=3)),
        ([], {"metric": "jaccard"}, lambda table: pdist(table > 0, "jaccard")),
        ([], {"standardize": True}, lambda table: pdist(scaled(table, table.std(axis=0, ddof=1)))),
        (["hellinger"], {}, lambda table: pdist(np.sqrt(by_totals(table)))),
        (["clr"], {}, lambda table: pdist(centred_logs(table))),
        (
            ["sqrt", "wisconsin"],
            {"metric": "braycurtis"},
            lambda table: pdist(by_totals(scaled(table**0.5, table.max(axis=0) ** 0.5)), "braycurtis"),
        ),
    ],
)
def test_each_draw_goes_through_the_later_steps_and_the_metric(steps, options, plain):
    problem = problem_of(preprocess=["rarefy", *steps], method="classical", **options)
    tables = problem.cloud.preprocessing.rarefying(COUNTS).swapaxes(0, 1)
    expected = np.mean([plain(table) for table in tables], axis=0)
    assert distances_of(problem) == pytest.approx(expected, rel=1e-9)
    result = pm.solve(problem)
    assert result.eigenvalues == pytest.approx(pm.embed(condensed=expected, method="classical").eigenvalues)
    placed = pm.project(result, points=COUNTS[[5, 1]], source=problem)
    assert placed.coordinates == pytest.approx(result.coordinates[[5, 1]], abs=1e-6)


def test_a_shallow_row_is_scaled_up_and_named_and_not_tested():
    given = RAREFIED | {"groups": GROUPS, "variables": {"row": np.arange(18)}, "include": "variables"}
    result = pm.embed(**given)
    assert result.options.depth == 300
    assert ["'s1'" in each and "'s0'" not in each for each in messages(result, "shallow_objects")] == [True]
    assert np.allclose(problem_of().cloud.preprocessing(COUNTS[1:2]), COUNTS[1] * 300 / 40)
    kept = np.arange(18) != 1
    without = pm.evaluate(
        result.coordinates[kept],
        squareform(distances_of(problem_of(metric="braycurtis")))[kept][:, kept],
        groups=list(np.array(GROUPS)[kept]),
        variables={"row": np.arange(18)[kept]},
        include="variables",
    )
    for fit, expected in zip(result.variables, without.variables, strict=True):
        assert (fit.objects, fit.r2) == (17, pytest.approx(expected.r2))
        assert asdict(fit.permanova) == pytest.approx(asdict(expected.permanova))
    assert not messages(pm.embed(**RAREFIED, depth=40), "shallow_objects")


def test_empty_rows_do_not_set_the_depth():
    result = pm.embed(points=[[0, 0]] * 3 + [[5, 3], [1, 9]], preprocess="rarefy", metric="braycurtis")
    assert result.options.depth == 8
    assert len(messages(result, "shallow_objects")) == 1


def test_the_seed_and_nothing_else_decides_the_draws():
    given = RAREFIED | {"method": "classical"}
    usual = pm.embed(**given, seed=3, threads=1)
    assert np.array_equal(usual.coordinates, pm.embed(**given, seed=3, threads=3).coordinates)
    assert np.array_equal(usual.coordinates, pm.embed(points=COUNTS, **vars(usual.options)).coordinates)
    assert not np.allclose(usual.coordinates, pm.embed(**given).coordinates)
    assert pm.evaluate(usual, **RAREFIED, seed=3).stress.raw == pytest.approx(usual.stress.raw)
    backwards = squareform(distances_of(problem_of(COUNTS[::-1])))[::-1, ::-1]
    assert squareform(backwards) == pytest.approx(distances_of(problem_of()))


@pytest.mark.parametrize("options", [{"method": "classical"}, {"neighbours": 12, "shortest_paths": True}])
def test_every_part_has_one_answer(options):
    parts = ["shepard", "quality", "features", "variables", "dimension_scan", "stability", "significance"]
    parts += ["spectrum"] * ("method" in options)
    given = RAREFIED | options | {"groups": GROUPS, "include": parts, "replicates": 9}
    one, two = (pm.embed(**given, threads=count) for count in (1, 2))
    assert all(getattr(one, name) is not None for name in parts)
    assert to_json([getattr(one, name) for name in parts]) == to_json([getattr(two, name) for name in parts])
    assert one.significance.p == 0.1
    means = problem_of().cloud.preprocessing(COUNTS).mean(axis=1)
    column = means.sum(axis=0).argmax()
    assert one.features[column].position == pytest.approx(np.average(one.coordinates, 0, means[:, column]))


def test_a_deeper_new_sample_lands_on_its_like(random):
    problem = problem_of(metric="jaccard", method="classical")
    result = pm.solve(problem)
    new = random.multinomial(10**6, by_totals(COUNTS[2:6]))
    gaps = pm.project(result, points=new, source=problem).coordinates - result.coordinates[2:6]
    assert np.abs(gaps).max() < 0.15 * np.ptp(result.coordinates)


@pytest.mark.parametrize("metric", ["braycurtis", "jaccard", "euclidean"])
def test_new_samples_with_new_taxa_are_drawn_whole(metric):
    names, new = [f"t{column}" for column in range(62)], np.column_stack([COUNTS[:4], np.full((4, 2), 90)])
    new[1, 60:] = 1
    options = pm.Options(preprocess=["rarefy", "sqrt"], metric=metric, method="classical")
    narrow = pm.prepare(pm.Data(points=COUNTS, features=names[:60]), options)
    wide = pm.prepare(pm.Data(points=np.pad(COUNTS, [(0, 0), (0, 2)]), features=names), options)
    found, expected = (
        pm.project(pm.solve(each), points=new, features=names, source=each) for each in (narrow, wide)
    )
    assert found.coordinates == pytest.approx(expected.coordinates)
    assert len(messages(found, "shallow_objects")) == 1


def test_an_evaluation_leaves_shallow_rows_out_of_its_tests():
    given = RAREFIED | {"groups": GROUPS, "include": "variables"}
    result = pm.embed(**given)
    assert to_json(pm.evaluate(result, **given).variables) == to_json(result.variables)


def test_the_cost_counts_the_draws():
    def work(step):
        return EMBED.cost(Arguments({"points": np.ones((20, 5000))}, pm.Options(preprocess=[step]))).work

    assert work("rarefy") > 25 * work("relative")


def test_points_too_many_for_a_matrix_get_one_draw(random):
    counts = random.poisson([30, 20, 10], (5001, 3))
    problem = problem_of(counts, method="classical")
    table, result = problem.cloud.preprocessing(counts), pm.solve(problem)
    assert (table.sum(axis=1) == counts.sum(axis=1).min()).all()
    assert pdist(result.coordinates[:50]) == pytest.approx(pdist(table[:50]), abs=1e-8)
    placed = pm.project(result, points=counts[:3], source=problem)
    assert placed.coordinates == pytest.approx(result.coordinates[:3])


@pytest.mark.parametrize("metric", ["braycurtis", "euclidean"])
def test_the_memory_of_the_draws_is_known(random, metric):
    data = pm.Data(points=random.poisson(3, (150, 1000)).astype(float))
    options = pm.Options(preprocess=["rarefy", "sqrt"], metric=metric, method="classical")
    pm.solve(problem_of(metric=metric, method="classical"))
    tracemalloc.start()
    try:
        pm.solve(pm.prepare(data, options))
        assert tracemalloc.get_traced_memory()[1] < pm.memory_needed(data, options)
    finally:
        tracemalloc.stop()


def test_depth_alone_makes_a_difference_unless_counts_are_rarefied():
    def rates(step, count):
        trials = [(false_rates.community(seed, 0.1, 20, 50), step, seed) for seed in range(count)]
        return np.mean(
            [np.less_equal(false_rates.thinned_ps(*each, permutations=39), 0.05) for each in trials], 0
        )

    assert rates("none", 10)[1] == 1
    assert rates("relative", 10)[2] >= 0.8
    assert rates("rarefy", 200) == pytest.approx(0.05, abs=0.035)


@pytest.mark.parametrize(
    ("given", "is_told"),
    [
        ({}, True),
        ({"preprocess": "relative"}, True),
        ({"preprocess": "none", "metric": "euclidean"}, True),
        ({"preprocess": "rarefy"}, False),
        ({"metric": "euclidean"}, False),
        ({"points": np.resize(COUNTS[2:4], (18, 60)) / 7}, False),
        ({"variables": {"run": list("ab") * 9}}, False),
        ({"variables": {"run": np.arange(18)}}, True),
    ],
)
def test_row_sums_that_differ_with_a_variable_are_told(given, is_told):
    counts = np.random.default_rng(0).multinomial([500] * 9 + [2000] * 9, np.full(60, 1 / 60))
    usual = {"points": counts, "metric": "braycurtis", "variables": {"run": sorted("ab" * 9)}}
    result = pm.embed(**usual | given, method="classical", include="variables", permutations=9)
    assert ["'run'" in each for each in messages(result, "unequal_totals")] == [True] * is_told


def test_none_leaves_any_table_as_it_is():
    assert distances_of(problem_of(COUNTS - 1, preprocess=["none"])) == pytest.approx(pdist(COUNTS))


@pytest.mark.parametrize(
    ("given", "error", "words"),
    [
        ({"points": COUNTS / 2}, pm.InputError, "no whole number"),
        ({"points": COUNTS * 10**6}, LimitError, "Set preprocess=relative"),
        ({"depth": 5000}, pm.InputError, "No row of `points` reaches"),
        ({"preprocess": ["sqrt", "rarefy"]}, pm.InputError, "Put it first"),
        ({"preprocess": ["none", "sqrt"]}, pm.InputError, "no other step"),
        ({"preprocess": ["none"], "depth": 5}, pm.InputError, "only with `rarefy`"),
        ({"pseudocount": 1}, pm.InputError, "only with `clr`"),
        ({"preprocess": ["none"], "method": "classical", "seed": 1}, pm.InputError, "or preprocess=rarefy"),
    ],
)
def test_refusals_name_the_cause(given, error, words):
    with pytest.raises(error, match=words):
        pm.embed(**RAREFIED | given)

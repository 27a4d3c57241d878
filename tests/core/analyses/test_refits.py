import time
import tracemalloc
from dataclasses import asdict

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

import proximap
from benchmarks import calibration, false_rates
from proximap import Data, InputError, LimitError, Options, embed, memory_needed, prepare
from proximap_service.formats.writers import to_json

RANDOM = np.random.default_rng(0)
TRUTH = RANDOM.normal(size=(14, 2))
NOISY = np.abs(pdist(TRUTH) + RANDOM.normal(0, 0.1, 91))
GAPS = np.where(RANDOM.random(91) < 0.2, np.nan, NOISY)
COUNTS = RANDOM.poisson(0.3, (14, 9)) + np.eye(14, 9) + np.eye(14, 9, -9)
PARTS = ["dimension_scan", "stability", "significance"]
KINDS = {
    "ratio": {"condensed": NOISY},
    "tied": {"condensed": NOISY.round(), "transform": "ordinal"},
    "interval": {"condensed": GAPS, "transform": "interval", "weights": 1 + NOISY},
    "zeros": {"condensed": NOISY.round(), "weighting": "elastic"},
    "robust": {"condensed": NOISY, "loss": "robust"},
    "started": {"condensed": GAPS, "method": "smacof", "initial": TRUTH, "max_iterations": 20},
    "corrected": {"condensed": NOISY, "method": "classical", "correction": "lingoes", "origin": 2},
    "counts": {"points": COUNTS, "metric": "braycurtis", "preprocess": "relative", "method": "classical"},
    "angles": {"points": COUNTS, "metric": "correlation", "weights": squareform(1 + NOISY)},
    "places": {"points": TRUTH * 20, "metric": "haversine"},
    "paths": {"points": np.c_[TRUTH, TRUTH**2], "neighbours": 4, "shortest_paths": True},
    "alike": {"condensed": np.zeros(91)},
}


def parts_of(result):
    return to_json([getattr(result, name) for name in PARTS])


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_fit_has_all_parts_and_one_answer(kind):
    found = embed(**KINDS[kind], include=PARTS, replicates=5, seed=4, threads=3)
    assert b"null" not in parts_of(found)
    assert found.stability.covariances.shape == (14, 2, 2)
    assert found.stability.resampled == ("features" if kind in ("counts", "angles", "paths") else "residuals")
    assert found.dimension_scan.stress1[1] == found.stress.stress1
    again = embed(**KINDS[kind] | asdict(found.options), threads=1)
    assert parts_of(again) == parts_of(found)
    plain = embed(**KINDS[kind], **({} if found.options.method == "classical" else {"seed": 4}))
    assert np.array_equal(plain.coordinates, found.coordinates)


def test_large_problems_share_the_threads_with_the_same_answer():
    condensed = pdist(RANDOM.normal(size=(610, 3)))
    one, two = (
        embed(condensed=condensed, include="stability", replicates=2, threads=count) for count in (1, 2)
    )
    assert np.array_equal(one.stability.covariances, two.stability.covariances)


@pytest.mark.parametrize("options", [{}, {"method": "classical"}])
def test_a_scan_has_the_stress_of_each_map(options):
    scan = embed(condensed=NOISY, include="dimension_scan", dimensions=7, **options).dimension_scan
    assert scan.dimensions.tolist() == [1, 2, 3, 4, 5, 6, 7]
    assert scan.stress1 == pytest.approx(
        [embed(condensed=NOISY, dimensions=count, **options).stress.stress1 for count in range(1, 8)],
        abs=1e-6,
    )


def test_pairs_that_are_held_out_do_not_help_the_fit():
    scan = embed(condensed=RANDOM.random(190), include="dimension_scan").dimension_scan
    assert (scan.held_out_stress1 > 1.1 * scan.stress1).all()


@pytest.mark.parametrize("dimensions", [1, 3])
def test_exact_data_gets_its_own_dimensions(dimensions):
    assert (
        embed(points=RANDOM.normal(size=(25, dimensions)), include="dimension_scan").dimension_scan.suggested
        == dimensions
    )


@pytest.mark.parametrize(("kind", "dimensions"), [("Added noise", 2), ("Ordinal", 3), ("Classical", 4)])
def test_a_scan_finds_the_dimensions_of_noisy_data(kind, dimensions):
    assert calibration.suggestion(kind, dimensions, seed=0) == dimensions


@pytest.mark.parametrize(
    ("kind", "scenes"),
    [("Features", 8), ("Residuals", 8), ("Residuals, 7 ranks", 20), ("Sparse ranges, `fixed`", 4)],
)
def test_ellipses_hold_the_true_positions(kind, scenes):
    assert 0.88 <= np.mean([calibration.coverage(kind, seed) for seed in range(scenes)]) <= 0.99


def test_fixed_objects_do_not_move():
    fixed = [*TRUTH[:3], *[None] * 11]
    covariances = embed(condensed=NOISY, fixed=fixed, include="stability", replicates=9).stability.covariances
    assert not covariances[:3].any()
    assert (np.linalg.eigvalsh(covariances[3:]) > 0).all()


RING = [(node, (node + step) % 14) for node in range(14) for step in (1, 3)]


@pytest.mark.parametrize(
    "given",
    [
        {"condensed": GAPS, "shortest_paths": True},
        {"condensed": NOISY, "max_distance": 2, "missing_distance": 3},
        {"points": TRUTH * 20, "metric": "haversine", "neighbours": 5, "shortest_paths": True},
        {"edges": RING},
    ],
)
def test_pairs_that_were_filled_in_give_no_residuals(given):
    with pytest.raises(InputError, match="fill in"):
        embed(**given, include="stability")


def test_a_graph_is_scanned_but_only_lengths_can_be_shuffled():
    scan = embed(edges=RING, include="dimension_scan").dimension_scan
    assert scan.stress1[1] == embed(edges=RING).stress.stress1
    with pytest.raises(InputError, match="all equal"):
        embed(edges=RING, include="significance")
    edges = [(*ends, squareform(NOISY)[ends]) for ends in RING]
    one, two = (embed(edges=edges, include="significance", replicates=9, threads=count) for count in (1, 2))
    assert one.significance == two.significance


@pytest.mark.parametrize("filling", [{"shortest_paths": True}, {"missing_distance": 3}])
def test_filling_gaps_does_not_make_noise_significant(filling):
    def p_of(condensed):
        return embed(condensed=condensed, include="significance", replicates=9, **filling).significance.p

    noise = np.random.default_rng(1).uniform(0.1, 1, (12, 91))
    assert 0.3 < np.mean([p_of(np.where(np.arange(91) % 2, values, np.nan)) for values in noise]) < 0.8
    assert p_of(GAPS) == 0.1


def test_structure_is_significant_and_noise_is_not():
    result = embed(condensed=NOISY, include="significance", replicates=39)
    shuffled = [embed(condensed=RANDOM.permutation(NOISY)).stress.stress1 for _ in range(21)]
    assert result.significance.p == 1 / 40
    assert result.significance.median_stress1 == pytest.approx(np.median(shuffled), rel=0.06)
    assert embed(condensed=np.ones(15), include="significance", replicates=9).significance.p == 1
    ps = [calibration.significance_p("Uniform", seed, replicates=4) for seed in range(100)]
    assert 0.1 <= np.mean(np.array(ps) <= 0.2) <= 0.3


@pytest.mark.parametrize("kind", ["Normal", "Counts"])
def test_a_table_of_noise_is_not_significant(kind):
    ps = [false_rates.columns_p(kind, seed, replicates=4) for seed in range(100)]
    assert 0.1 <= np.mean(np.array(ps) <= 0.2) <= 0.3


@pytest.mark.parametrize("options", [{}, {"metric": "manhattan"}, {"neighbours": 6, "shortest_paths": True}])
def test_columns_that_vary_together_are_significant(random, options):
    points = TRUTH @ random.normal(size=(2, 8)) + random.normal(0, 0.05 * TRUTH.std(), (len(TRUTH), 8))
    assert embed(points=points, include="significance", replicates=19, **options).significance.p == 0.05


def test_a_shuffle_may_leave_a_row_without_a_direction():
    found = embed(points=np.tile(np.eye(4), (3, 1)), metric="cosine", include="significance", replicates=9)
    assert np.isfinite(found.significance.median_stress1)


@pytest.mark.parametrize("kind", ["Categories", "Numbers", "Categories in `strata`"])
def test_tests_of_variables_have_their_size(kind):
    ps = np.array([calibration.variable_ps(kind, seed, permutations=19) for seed in range(300)])
    assert np.mean(ps[:, ~np.isnan(ps[0])] <= 0.1, axis=0) == pytest.approx(0.1, abs=0.05)


SLOW = {"points": RANDOM.normal(size=(400, 5)), "groups": list("ab") * 200}
LONG = {
    "variables": {"permutations": 10**6},
    "stability": {"replicates": 10**4},
    "significance": {"replicates": 10**4},
}


@pytest.mark.parametrize("method", ["auto", "classical"])
@pytest.mark.parametrize("name", LONG)
def test_a_part_that_runs_out_of_time_is_absent(name, method):
    began = time.perf_counter()
    result = embed(**SLOW, **LONG[name], include=[name, "shepard"], method=method, time_limit=0.3)
    assert time.perf_counter() - began < 10
    assert getattr(result, name) is None
    assert result.shepard is not None
    assert [name in notice.message for notice in result.warnings if notice.code == "unfinished"] == [True]


def test_the_time_limit_of_a_classical_map_cuts_off_only_its_statistics():
    given = {"condensed": RANDOM.random(400 * 399 // 2), "method": "classical"}
    result = embed(**given, include=PARTS, time_limit=1e-9)
    assert parts_of(result) == b"[null,null,null]"
    assert np.array_equal(result.coordinates, embed(**given).coordinates)


def test_an_evaluation_that_runs_out_of_time_has_its_stress():
    result = proximap.evaluate(
        SLOW["points"], **SLOW, include="variables", permutations=10**6, time_limit=0.05
    )
    assert (result.variables, [notice.code for notice in result.warnings]) == (None, ["unfinished"])


@pytest.mark.parametrize("name", [*LONG, "dimension_scan"])
def test_a_part_reports_progress_and_can_be_cancelled(name):
    seen = []

    def listen(progress):
        if progress.phase == name:
            seen.append(progress.fraction)
            if len(set(seen)) == 3:
                raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        embed(**SLOW, **LONG.get(name, {}), include=name, progress=listen, threads=2)
    assert seen == sorted(seen)


@pytest.mark.parametrize("name", ["variables", "features", "stability", "significance"])
def test_the_memory_of_a_part_is_known(name):
    data = Data(points=RANDOM.random((620, 30)), groups=[str(row // 2) for row in range(620)])
    options = Options(include=[name], method="classical", **({"replicates": 2} if name in PARTS else {}))
    proximap.warm_up()
    tracemalloc.start()
    try:
        to_json(proximap.solve(prepare(data, options)))
        assert tracemalloc.get_traced_memory()[1] < memory_needed(data, options)
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("given", "error", "message"),
    [
        ({"condensed": [3, 4, 5], "include": "stability"}, InputError, "pairs to spare"),
        ({"condensed": [3, 4, 5], "include": "dimension_scan"}, InputError, "pairs to spare"),
        ({"points": TRUTH[:, :1], "include": "stability"}, InputError, "more than one"),
        ({"points": TRUTH[:, :1], "include": "significance"}, InputError, "more than one"),
        ({"condensed": NOISY, "fixed": TRUTH, "include": "dimension_scan"}, InputError, "`fixed`"),
        (
            {"points": np.arange(9.0)[:, None], "max_distance": 1.5, "include": "dimension_scan"},
            InputError,
            "to spare",
        ),
        ({"condensed": NOISY, "replicates": 5}, InputError, "only with include=stability or significance"),
        ({"points": np.eye(5001, 2), "include": "significance"}, LimitError, "5,000 objects"),
    ],
)
def test_what_cannot_be_resampled_is_refused(given, error, message):
    with pytest.raises(error, match=message):
        embed(**given)

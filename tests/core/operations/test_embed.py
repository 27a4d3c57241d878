"""Properties that hold for every method."""

import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from proximap import Data, InputError, Options, Pairs, embed, memory_needed
from tests.core.plain import (
    ITERATIVE,
    METHODS,
    assert_same_shape,
    codes,
    distances_of,
    noisy,
    stress_of,
)

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=30)
seeds = st.integers(0, 10**6)
each_method = pytest.mark.parametrize("method", METHODS)


@each_method
@pytest.mark.parametrize("scale", [1e-100, 1, 1e17, 1e100])
@pytest.mark.parametrize("size", [3, 25, 300])
def test_recovers_points_in_the_plane(random, method, scale, size):
    points = random.random((size, 2))
    for data in ({"distances": distances_of(points) * scale}, {"points": points * scale}):
        found = embed(**data, method=method)
        assert found.stress.stress1 < 1e-6
        assert found.stop_reason == "exact"
        assert not found.point_stress.any()
        assert_same_shape(found.coordinates / scale, points, 1e-9)


@each_method
@seeded
@given(seeds, st.integers(3, 40), st.integers(1, 5))
def test_the_result_keeps_the_contract(method, seed, size, dimensions):
    square = noisy(np.random.default_rng(seed), size)
    found = embed(square, method=method, dimensions=dimensions)
    coordinates, (raw, normalized, stress1, shares) = found.coordinates, stress_of(found.coordinates, square)
    assert coordinates.shape == (size, dimensions)
    if normalized > 1e-12:
        np.testing.assert_allclose(
            [raw, normalized, stress1], list(asdict(found.stress).values())[:3], rtol=1e-8
        )
        np.testing.assert_allclose(found.point_stress, shares, atol=1e-6)
    assert found.trace[-1].stress == found.stress.raw
    np.testing.assert_allclose(coordinates.mean(axis=0), 0, atol=1e-10)
    products = coordinates.T @ coordinates
    np.testing.assert_allclose(products, np.diag(np.sort(np.diag(products))[::-1]), atol=1e-8)
    assert (coordinates[np.abs(coordinates).argmax(axis=0), range(dimensions)] >= 0).all()


@each_method
@seeded
@given(seeds, st.integers(4, 15), st.sampled_from([1e-90, 0.003, 7.0, 1e90]))
def test_scaling_the_data_scales_the_map(method, seed, size, factor):
    square = noisy(np.random.default_rng(seed), size)
    assert_same_shape(
        embed(square * factor, method=method).coordinates / factor,
        embed(square, method=method).coordinates,
        1e-6,
    )


@each_method
@seeded
@given(seeds, st.integers(4, 15))
def test_reordering_the_data_reorders_the_map(method, seed, size):
    random = np.random.default_rng(seed)
    square, order = noisy(random, size, 2), random.permutation(size)
    options = {"method": method} | ({"update": "simultaneous"} if method == "geometric" else {})
    assert_same_shape(
        embed(square[order][:, order], **options).coordinates,
        embed(square, **options).coordinates[order],
        1e-3,
    )


@each_method
@pytest.mark.parametrize("size", [12, 400])
def test_duplicates_share_a_position(random, method, size):
    copies = np.r_[range(size), 0, 0, 5]
    found = embed(noisy(random, size, 2)[copies][:, copies], method=method).coordinates
    np.testing.assert_allclose(found[size:], found[[0, 0, 5]], atol=1e-3)


@each_method
@pytest.mark.parametrize("size", [1, 2, 5, 200])
def test_all_zeros_are_one_dot(method, size):
    found = embed(np.zeros((size, size)), method=method, include="shepard")
    np.testing.assert_array_equal(found.coordinates, np.zeros((size, 2)))
    assert (found.stress.raw, found.stress.normalized, found.stress.stress1, found.converged) == (
        0,
        0,
        0,
        True,
    )


@each_method
def test_spare_axes_are_zero(random, method):
    np.testing.assert_allclose(
        embed([[0, 4], [4, 0]], method=method, dimensions=3).coordinates, [[2, 0, 0], [-2, 0, 0]]
    )
    for size in (6, 300):
        found = embed(points=np.outer(random.random(size), [1, 2, 3]), method=method, dimensions=3)
        assert found.stress.stress1 < 1e-9
        assert not found.coordinates[:, 1:].any()


@each_method
def test_a_hundred_dimensions(random, method):
    found = embed(
        points=random.normal(size=(1400 if method == "classical" else 170, 100)),
        metric="minkowski",
        method=method,
        dimensions=100,
    )
    assert found.stress.stress1 < 1e-9


CASES = [
    {},
    {"method": "classical"},
    {"method": "smacof", "starts": 3, "max_iterations": 10},
    {"method": "geometric", "update": "simultaneous", "search": "global", "max_iterations": 3},
    {"weighting": "sammon"},
    {"transform": "ordinal"},
]


@pytest.mark.parametrize("options", CASES, ids=str)
@pytest.mark.parametrize("size", [40, 700])
def test_threads_and_load_do_not_change_the_answer(random, size, options):
    square = noisy(random, size, 6)
    alone = embed(square, threads=1, **options)
    with ThreadPoolExecutor(3) as pool:
        for found in pool.map(lambda threads: embed(square, threads=threads, **options), [2, 3, 8]):
            np.testing.assert_array_equal(found.coordinates, alone.coordinates)
            assert found.stress == alone.stress


@pytest.mark.parametrize("options", CASES, ids=str)
@pytest.mark.parametrize("size", [25, 310])
def test_the_resolved_options_repeat_the_run(random, size, options):
    first = embed(square := noisy(random, size, 6), **options)
    again = embed(square, **asdict(first.options))
    np.testing.assert_array_equal(again.coordinates, first.coordinates)
    assert again.options == first.options


@pytest.mark.parametrize("method", ITERATIVE)
@pytest.mark.parametrize("transform", ["ratio", "ordinal"])
@pytest.mark.parametrize("size", [30, 400])
def test_limits_return_the_map_so_far(random, method, transform, size):
    options = {"distances": noisy(random, size, 6), "method": method, "transform": transform}
    capped, hurried = embed(**options, max_iterations=2), embed(**options, time_limit=1e-9, starts=50)
    assert (capped.stop_reason, capped.converged, capped.iterations) == ("max_iterations", False, 2)
    assert (hurried.stop_reason, hurried.converged, hurried.starts.tried) == ("time_limit", False, 1)
    for found in (capped, hurried):
        assert found.stress.stress1 < 0.5
        assert codes(found) == ["not_converged"]


@pytest.mark.parametrize("method", ITERATIVE)
@pytest.mark.parametrize("data", [[3, 4, 5], [3, 4, 5, 5, 4, 9]])
def test_no_tolerance_runs_every_iteration(method, data):
    found = embed(condensed=data, method=method, tolerance=0, max_iterations=300)
    assert (found.iterations, found.stop_reason) == (300, "max_iterations")


@pytest.mark.parametrize("options", [{}, {"method": "smacof"}, {"method": "geometric", "starts": 4}], ids=str)
def test_progress_rises_and_can_cancel(random, options):
    square, seen = noisy(random, 700), []

    def watch(progress):
        seen.append(progress.fraction)
        if len(seen) == 5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        embed(square, progress=watch, tolerance=0, max_iterations=10**6, **options)
    assert 0 <= seen[0] < seen[-1] <= 1
    assert seen == sorted(seen)


@each_method
def test_the_callers_arrays_are_neither_changed_nor_copied_twice(random, method):
    square = noisy(random, 1500, 2)
    square[0, 1] *= 1 + 1e-9
    before = square.copy()
    tracemalloc.start()
    embed(square, method=method, **({} if method == "classical" else {"max_iterations": 3}))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_array_equal(square, before)
    assert peak < min(2 * square.nbytes, memory_needed(Data(square), Options(method=method)))


def test_few_pairs_cost_memory_by_the_pair(random):
    size = 30_000
    first = np.arange(size).repeat(4)
    second, points = (first + np.tile([1, 2, 50, 700], size)) % size, random.random((size, 2))
    pairs = Pairs(first, second, np.linalg.norm(points[first] - points[second], axis=1))
    for method in ITERATIVE:
        tracemalloc.start()
        embed(pairs=pairs, method=method, max_iterations=2, starts=1)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 150e6


@settings(seeded, max_examples=600)
@given(
    seeds,
    st.integers(1, 7),
    st.sampled_from(ITERATIVE),
    st.sampled_from(["ratio", "interval", "ordinal"]),
    st.sampled_from([None, "sammon", "elastic"]),
    st.integers(1, 3),
)
def test_awkward_values_give_a_finite_map_or_a_clear_refusal(
    seed, size, method, transform, weighting, dimensions
):
    random = np.random.default_rng(seed)
    values = random.choice([0, 0, 1, 1, 2, 1e-13, 1e-300, 1e9, np.nan], size * (size - 1) // 2)
    options = {"method": method, "transform": transform, "weighting": weighting, "dimensions": dimensions}
    weights = random.choice([0, 1, 1, 1e-30, 1e20], len(values)) if seed % 2 else None
    try:
        found = embed(condensed=values, weights=weights, include="shepard", max_iterations=50, **options)
    except InputError as error:
        assert any(cause in str(error) for cause in ("connect", "no distance", "too small"))  # noqa: PT017
        return
    numbers = [
        found.coordinates,
        found.point_stress,
        found.shepard.disparity,
        [entry.stress for entry in found.trace],
    ]
    assert all(np.isfinite(part).all() for part in numbers)
    assert 0 <= found.stress.stress1 <= 1


def test_importing_the_core_loads_no_web_stack():
    script = "import proximap, sys; print(*{name.partition('.')[0] for name in sys.modules})"
    loaded = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "numba" in loaded
    assert not {"proximap_service", "fastapi", "starlette", "pydantic", "dbos"} & set(loaded)

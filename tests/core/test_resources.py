"""Memory and time stay within what the options ask for."""

import threading
import time
import tracemalloc

import pytest

from proximap import InputError, embed
from proximap.runtime.run import Run
from tests.core.plain import noisy


def peak_bytes(**given):
    tracemalloc.start()
    try:
        found = embed(**given)
        return tracemalloc.get_traced_memory()[1], found
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("method", ["auto", "smacof"])
def test_memory_does_not_grow_with_starts(random, method):
    given = {"points": random.random((110, 120)), "dimensions": 100, "max_iterations": 1, "method": method}
    given["threads"] = 1  # With more, the peak depends on how their allocations happen to overlap.
    embed(**given)
    (few, _), (many, found) = (peak_bytes(**given, starts=starts) for starts in (300, 1500))
    assert found.starts.tried == 1500
    assert many < 1.2 * few


def test_the_best_of_many_starts_is_kept(random):
    square = noisy(random, 25, 8)
    stresses = [embed(square, method="smacof", starts=starts).stress.raw for starts in (1, 20, 300)]
    assert stresses[0] > stresses[1] >= stresses[2]


def test_a_long_trace_is_thinned(random):
    found = embed(noisy(random, 4), method="smacof", tolerance=0, max_iterations=25_000)
    iterations = [entry.iteration for entry in found.trace]
    assert 4000 < len(iterations) <= 10_000
    assert (iterations[0], iterations[-1]) == (0, 25_000)
    assert iterations == sorted(set(iterations))


def test_time_that_runs_out_among_the_distances_is_told(random):
    with pytest.raises(InputError, match="while distances were still being computed") as raised:
        embed(points=random.random((3000, 2000)), metric="minkowski", p=1.5, time_limit=0.01)
    assert raised.value.field == "time_limit"


def test_a_run_shares_work_again_after_a_task_has_failed():
    def thread_of(_):
        time.sleep(0.005)
        return threading.get_ident()

    with Run(2) as run:
        with pytest.raises(ZeroDivisionError):
            run.map(lambda number: 1 / number, [1, 0, 2, 3])
        assert len(set(run.map(thread_of, range(100)))) == 2

"""A graph that falls apart: each component is mapped alone, and the maps are packed."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from proximap.objectives.paths import ALL_PATHS, ByComponent, SampledPaths
from proximap.options import Options
from proximap.pairs.split import TINY, Part, Split
from proximap.results import StopReason, TraceEntry
from proximap.runtime.run import Run
from proximap.solvers.networks import pivots, tiny
from proximap.solvers.networks.packing import packed
from proximap.solvers.networks.subtasks import solve_among
from proximap.solvers.task import Solution, Solver, Task

SEARCHED = 8  # So many of the largest components get a whole search, and the tiny ones after them one batch.
GAP = 1.5  # Between components, in typical edges.
FROM_WORST: tuple[StopReason, ...] = ("time_limit", "max_iterations", "tolerance", "exact")


def solve(solver: Solver, task: Task, run: Run) -> Solution:
    """Map each component. The trace is that of the first component, and ends at the stress of all."""
    assert isinstance(task.scored, ByComponent)
    split, network, fixed = task.scored.split, task.scored.network, task.fixed
    held = np.bincount(network.components[fixed.objects if fixed else []], minlength=len(split.sizes))
    coordinates, first = np.empty((task.size, task.options.dimensions)), None
    iterations, reasons, collapsed = 0, set(), False
    for part, solution in _solutions(split, _batched(split, held, task.options), task, solver, run):
        coordinates[part.nodes], first = solution.coordinates, first or solution
        iterations = max(iterations, solution.iterations)
        reasons.add(solution.stop_reason)
        collapsed |= solution.collapsed
    assert first is not None
    if fixed:
        coordinates[fixed.objects] = fixed.positions
    return Solution(
        coordinates=packed(coordinates, network.components, held > 0, GAP * network.typical_length),
        trace=[*first.trace, TraceEntry(iterations, "packing", 0.0, run.seconds)],
        iterations=iterations,
        stop_reason=min(reasons, key=FROM_WORST.index),
        collapsed=collapsed,
    )


def _batched(split: Split, held: np.ndarray, options: Options) -> np.ndarray:
    """Mark the components that can be mapped together in a batch, and still get the map that is asked for."""
    suits = split.sizes <= min(options.dimensions + 1, 3)  # Paths keep the triangle inequality.
    if options.method in ("auto", "classical") and options.transform == "ratio":
        suits |= (split.sizes <= TINY) & (np.arange(len(held)) >= SEARCHED)
    return np.asarray((suits & (held == 0)) | ((held == split.sizes) & (held <= TINY)))


def _solutions(
    split: Split, batched: np.ndarray, task: Task, solver: Solver, run: Run
) -> Iterator[tuple[Part, Solution]]:
    done = 0.0
    for part in split.parts(batched):
        with run.stage("components", done, done := done + len(part.nodes) / task.size):
            solution = _solve_part(part, task, solver, run)
        yield part, solution


def _solve_part(part: Part, task: Task, solver: Solver, run: Run) -> Solution:
    options, size = task.options, len(part.nodes) // part.count
    if part.is_batch:
        initial = None if task.initial is None else task.initial[part.nodes].reshape(part.count, size, -1)
        maps, ended = tiny.maps_of(part.stacked_paths(), initial, options, run)
        return Solution(
            coordinates=maps.reshape(len(part.nodes), -1),
            trace=[],
            iterations=ended.iterations,
            stop_reason=ended.stop_reason,
        )
    if size > ALL_PATHS:
        return solve_among(
            part.nodes, SampledPaths(part.network, options), task, partial(pivots.solve, solver), run
        )
    with run.stage("paths", 0, 0.3):
        paths = part.network.all_paths(run)
    with run.stage(None, 0.3, 1):
        return solve_among(part.nodes, paths, task, solver, run)

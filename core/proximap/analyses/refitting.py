"""Solving a problem again with other data or options, as the bootstrap and its like do."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

import numpy as np

from proximap.analyses.solved import Solved
from proximap.arrays import Floats, Integers, Reals
from proximap.errors import InputError
from proximap.inputs.derived import derived
from proximap.inputs.kinds import kind_of, solution_of
from proximap.inputs.memory import refits_at_once
from proximap.inputs.problem import Problem
from proximap.objectives.stress import evaluation_of
from proximap.options import Options
from proximap.pairs.base import PairSet
from proximap.pairs.cloud import Cloud
from proximap.pairs.listed import Listed, as_listed
from proximap.runtime.run import Run
from proximap.solvers.search.state import FINE
from proximap.solvers.task import Task

Item = TypeVar("Item")
Result = TypeVar("Result")
Drawn = tuple[Reals, Integers]  # A random table, and the column of `points` that each of its own comes from.

SHORT_SEARCH = 8  # Starts.
ATTEMPTS = 50  # At a random table whose near pairs link all objects.


class Refit(NamedTuple):
    task: Task
    coordinates: Floats
    run: Run

    @property
    def stress1(self) -> float:
        return evaluation_of(self.task.scored, self.coordinates, self.run).stress.stress1


class Sampler(NamedTuple):
    """A way to draw bootstrap replicates of one problem."""

    draw: Callable[[np.random.Generator], Problem]
    keeps_unit: bool  # Whether a replicate's map has the data's unit, and so is aligned without scaling.
    correction: float = 1.0  # A factor on the covariances, for a bootstrap of few things.


def refit(problem: Problem, run: Run) -> Refit:
    options = problem.options
    assert isinstance(options, Options)
    task = kind_of(problem).task(problem, options, child := run.child())
    solution = solution_of(problem, task, child)
    return Refit(task.after(solution), solution.coordinates, child)


def for_each(task: Callable[[Item], Result], items: Sequence[Item], solved: Solved) -> list[Result]:
    """Run `task` on each item, and return the results in order.

    Refits of a small problem get a thread each. Large ones share the threads, and are held one at a time.
    """
    cells = cloud.size * cloud.row_cells if (cloud := solved.problem.cloud or solved.problem.table) else 0
    if refits_at_once(solved.problem.size, cells) == 1:
        return solved.run.in_turn(task, items)
    return solved.run.map(task, items, counts=True)


def replicate_generator(solved: Solved, *stream: int) -> np.random.Generator:
    """Return a random generator for `stream`, independent of the solvers', which have the same seed."""
    return np.random.default_rng(np.random.SeedSequence(solved.options.seed, spawn_key=(2**31, *stream)))


def restarted(solved: Solved, initial: Floats | None = None) -> Problem:
    """Return the problem set up for a quick refit: one start from `initial`, or else a short search.

    The caller's own `initial` map is dropped.
    """
    options = solved.options
    if options.method == "classical":
        initial = None
    elif initial is not None:
        options = replace(options, starts=1)
    elif options.method == "auto":
        options = replace(options, starts=SHORT_SEARCH, tolerance=max(options.tolerance or 0, FINE))
    return replace(solved.problem, options=options, checked={**solved.problem.checked, "initial": initial})


def with_pairs(problem: Problem, pairs: PairSet) -> Problem:
    return replace(problem, pairs=pairs, cloud=None)


def with_table(problem: Problem, random_table: Callable[[], Drawn], part: str, run: Run) -> Problem:
    """Return the problem with a table from `random_table` as its `points`, read by the same options.

    A table whose near pairs do not link all objects is drawn again. `part` names the analysis in the error.
    """
    cloud = problem.cloud or problem.table
    assert cloud is not None
    for _ in range(ATTEMPTS):
        table, columns = random_table()
        categorical = tuple(np.flatnonzero(np.isin(columns, cloud.categorical)).tolist())
        branches = cloud.branches and cloud.branches.taking(columns)
        drawn = Cloud.of(table, cloud.options, cloud.latitude, run.child(), None, categorical, branches)
        if not cloud.options.derives_pairs:
            return replace(problem, cloud=drawn)
        with suppress(InputError):  # Its near pairs do not link all objects.
            fresh = replace(problem, cloud=drawn, pairs=None, table=None, is_derived=False)
            return derived(fresh, run.child())
        run.report()  # Time may have run out instead.
    raise InputError(
        f"include={part} resamples the features, and their near pairs then fall apart. Raise `neighbours` or "
        "`max_distance`, or set `missing_distance`.",
        field="include",
    )


def lists_of(solved: Solved) -> list[Listed]:
    """Return the known pairs as one list for each source, or as a single list if there are no sources."""
    assert solved.dissimilarities is not None  # `prepare` has checked the size.
    return sources.members if (sources := solved.problem.sources) else [as_listed(solved.dissimilarities)]


def with_lists(problem: Problem, lists: list[Listed]) -> Problem:
    """Return the problem with `lists` as its pairs, one list for each that `lists_of` gives."""
    if problem.sources:
        return replace(problem, sources=replace(problem.sources, members=lists))
    return with_pairs(problem, lists[0])


def with_options(problem: Problem, **changes: Any) -> Problem:
    return replace(problem, options=replace(problem.options, **changes))


def distances_on(pairs: Listed, coordinates: Floats) -> Floats:
    squares = np.zeros(pairs.known)
    for axis in np.ascontiguousarray(coordinates.T):
        squares += (axis[pairs.first] - axis[pairs.second]) ** 2
    return np.sqrt(squares)

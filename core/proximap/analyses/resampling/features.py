"""Columns of `points`, drawn with replacement."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from proximap.analyses.refitting import Sampler, restarted
from proximap.analyses.solved import Solved
from proximap.arrays import Integers, Reals
from proximap.errors import InputError
from proximap.inputs.derived import derived
from proximap.inputs.problem import Problem
from proximap.options import BY_TOTAL
from proximap.pairs.cloud import LENGTHS, Cloud

ATTEMPTS, MOST_CORRECTION = 50, 2


def sampler(solved: Solved) -> Sampler:
    problem = restarted(solved, solved.result.coordinates)
    cloud = solved.problem.cloud or solved.problem.table
    assert cloud is not None
    options, count = cloud.options, cloud.points.shape[1]
    divides = not set(options.preprocess).isdisjoint(BY_TOTAL)
    allows_flat_rows = options.metric in (*LENGTHS, "hamming") and not divides
    table = None if allows_flat_rows else cloud.transformed(cloud.points)

    def drawn_cloud(random: np.random.Generator) -> Cloud:
        columns = random.integers(count, size=(count,))
        if table is not None:
            columns = _without_flat_rows(table, columns, random)
        return Cloud.of(cloud.points.take(columns, axis=1), options)

    def draw(random: np.random.Generator) -> Problem:
        if not options.derives_pairs:
            return replace(problem, cloud=drawn_cloud(random))
        for _ in range(ATTEMPTS):
            with suppress(InputError):  # Its near pairs do not link all objects.
                fresh = replace(problem, cloud=drawn_cloud(random), pairs=None, table=None, is_derived=False)
                return derived(fresh, solved.run.child())
            solved.run.report()  # Time may have run out instead.
        raise InputError(
            "include=stability resamples the features, and their near pairs then fall apart. Raise "
            "`neighbours` or `max_distance`, or set `missing_distance`.",
            field="include",
        )

    # The spread of few columns is itself uncertain. This is the factor of the inverse Wishart's mean.
    correction = count / max(count - solved.options.dimensions - 2, count / MOST_CORRECTION)
    return Sampler(draw, keeps_unit=False, correction=correction)


def _without_flat_rows(table: Reals, columns: Integers, random: np.random.Generator) -> Integers:
    """A row that the draw left empty or constant has no distance, so it gets back one of its columns."""
    added: list[int] = []
    for row in table[np.ptp(table.take(np.unique(columns), axis=1), axis=1) == 0]:
        differs = row != row[columns[0]]
        if differs.any() and not differs[added].any():
            added.append(int(random.choice(np.flatnonzero(differs))))
    return np.append(columns, np.array(added, np.int64))

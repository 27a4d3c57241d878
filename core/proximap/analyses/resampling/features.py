"""Columns of `points`, drawn with replacement."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from proximap.analyses.refitting import restarted
from proximap.analyses.solved import Solved
from proximap.arrays import Integers, Reals
from proximap.inputs.problem import Problem
from proximap.pairs.cloud import LENGTHS, Cloud
from proximap.pairs.preprocessing import BY_TOTAL


def sampler(solved: Solved) -> Callable[[np.random.Generator], Problem]:
    problem, cloud = restarted(solved, solved.result.coordinates), solved.problem.cloud
    assert cloud is not None
    options, count = cloud.options, cloud.points.shape[1]
    allows_flat_rows = options.metric in (*LENGTHS, "hamming") and set(options.preprocess).isdisjoint(
        BY_TOTAL
    )
    table = None if allows_flat_rows else cloud.transformed(cloud.points)

    def draw(random: np.random.Generator) -> Problem:
        columns = random.integers(count, size=(count,))
        if table is not None:
            columns = _without_flat_rows(table, columns, random)
        return replace(problem, cloud=Cloud.of(cloud.points.take(columns, axis=1), options))

    return draw


def _without_flat_rows(table: Reals, columns: Integers, random: np.random.Generator) -> Integers:
    """A row that the draw left empty or constant has no distance, so it gets back one of its columns."""
    added: list[int] = []
    for row in table[np.ptp(table.take(np.unique(columns), axis=1), axis=1) == 0]:
        differs = row != row[columns[0]]
        if differs.any() and not differs[added].any():
            added.append(int(random.choice(np.flatnonzero(differs))))
    return np.append(columns, np.array(added, np.int64))

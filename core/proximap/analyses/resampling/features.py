"""Bootstrap replicates that draw the columns of `points` with replacement, and repeat `preprocess`.

They ask whether other species, genes or questions of this kind would give the same map. A handful of chosen
measurements, such as length and width, is no sample of features.
"""

import numpy as np

from proximap.analyses.refitting import Drawn, Sampler, restarted, with_table
from proximap.analyses.solved import Solved
from proximap.arrays import Integers, Reals
from proximap.inputs.problem import Problem
from proximap.options import BY_TOTAL

MOST_CORRECTION = 2


def sampler(solved: Solved) -> Sampler:
    problem = restarted(solved, solved.result.coordinates)
    cloud = solved.problem.cloud or solved.problem.table
    assert cloud is not None
    options, count = cloud.options, cloud.points.shape[1]
    divides = not set(options.preprocess).isdisjoint(("rarefy", *BY_TOTAL))
    allows_flat_rows = options.measure.takes_flat_rows and not divides
    table = (
        None if allows_flat_rows else cloud.points if options.rarefies else cloud.transformed(cloud.points)
    )

    if table is not None and options.skips_gaps:
        table = np.nan_to_num(table)

    def resampled(random: np.random.Generator) -> Drawn:
        columns = random.integers(count, size=(count,))
        if table is not None:
            columns = _without_flat_rows(table, columns, random)
        return cloud.points.take(columns, axis=1), columns

    def draw(random: np.random.Generator) -> Problem:
        return with_table(problem, lambda: resampled(random), "stability", solved.run)

    # The spread of few columns is itself uncertain. This is the factor of the inverse Wishart's mean.
    correction = count / max(count - solved.options.dimensions - 2, count / MOST_CORRECTION)
    return Sampler(draw, keeps_unit=False, correction=correction)


def _without_flat_rows(table: Reals, columns: Integers, random: np.random.Generator) -> Integers:
    """Return the drawn `columns`, with more added so that the draw leaves no row empty or constant.

    Such a row would have no distance, so it gets back one of its columns.
    """
    added: list[int] = []
    for row in table[np.ptp(table.take(np.unique(columns), axis=1), axis=1) == 0]:
        differs = row != row[columns[0]]
        if differs.any() and not differs[added].any():
            added.append(int(random.choice(np.flatnonzero(differs))))
    return np.append(columns, np.array(added, np.int64))

"""Whether the data fits better than its own values in random places (Mair, Borg and Rusch, 2016).

Dissimilarities are shuffled among the measured pairs, and gaps that were filled are filled anew. Distances
computed from any table pass that test, since shuffling breaks the triangle inequality. So `points` are
shuffled within each column, which asks whether the columns vary together. Shares of a whole do so by their
nature, so for reads a low p need not mean a gradient.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from proximap.analyses.refitting import (
    Drawn,
    for_each,
    lists_of,
    refit,
    replicate_generator,
    restarted,
    with_lists,
    with_table,
)
from proximap.analyses.solved import Solved
from proximap.inputs.derived import completed
from proximap.pairs.cloud import Cloud
from proximap.pairs.listed import Listed, as_listed
from proximap.results import Significance
from proximap.statistics.permuting import p_value


def analyse(solved: Solved) -> Significance:
    """Compare the data's stress with that of its shuffles.

    The data itself is fitted again, by the replicates' short search. The result's stress comes from a longer
    one, and would beat them even on noise.
    """
    cloud = solved.problem.cloud or solved.problem.table
    stress1 = _of_shuffled_columns(solved, cloud) if cloud else _of_shuffled_pairs(solved)
    stresses = np.array(for_each(stress1, range(solved.options.replicates + 1), solved))
    return Significance(p_value(-stresses) or 1.0, float(np.median(stresses[1:])))


def _of_shuffled_columns(solved: Solved, cloud: Cloud) -> Callable[[int], float]:
    """Return a function from a replicate's number to its Stress-1, with each column shuffled on its own.

    Replicate 0 is the data itself.

    Shuffled distances would break the triangle inequality, and so fit worse than those of any table.
    """
    problem = restarted(solved)
    tested = np.delete(np.arange(cloud.size), cloud.shallow_rows(cloud.points))

    def shuffled(random: np.random.Generator) -> Drawn:
        table = np.array(cloud.points)
        if cloud.options.skips_gaps:  # The gaps stay, so that each pair is compared on as many columns.
            for column in table.T:
                is_known = ~np.isnan(column)
                column[is_known] = random.permutation(column[is_known])
        else:
            table[tested] = random.permuted(table[tested], axis=0)
        return table, np.arange(table.shape[1])

    def stress1(index: int) -> float:
        random = replicate_generator(solved, index)
        drawn = (
            with_table(problem, lambda: shuffled(random), "significance", solved.run) if index else problem
        )
        return refit(drawn, solved.run).stress1

    return stress1


def _of_shuffled_pairs(solved: Solved) -> Callable[[int], float]:
    """Return a function from a replicate's number to its Stress-1, with the dissimilarities shuffled.

    Replicate 0 is the data itself. Values move with their weights, among the measured pairs of their source.
    """
    problem = restarted(solved)
    lists = [as_listed(problem.measured)] if problem.measured else lists_of(solved)

    def stress1(index: int) -> float:
        random = replicate_generator(solved, index)
        placed = [_shuffled(pairs, random) for pairs in lists] if index else lists
        if problem.measured:  # Paths would fit better than any shuffle of them, so they are found anew.
            placed = [as_listed(completed(placed[0], solved.options, solved.run.child()))]
        return refit(with_lists(problem, placed), solved.run).stress1

    return stress1


def _shuffled(pairs: Listed, random: np.random.Generator) -> Listed:
    return replace(pairs.taking(random.permutation(pairs.known)), first=pairs.first, second=pairs.second)

"""Whether the data fits better than its own values in random places (Mair, Borg and Rusch, 2016)."""

from dataclasses import replace

import numpy as np

from proximap.analyses.refitting import for_each, generator, refit, restarted, with_pairs
from proximap.analyses.solved import Solved
from proximap.pairs.listed import as_listed
from proximap.results import Significance
from proximap.statistics.permuting import p_value


def analyse(solved: Solved) -> Significance:
    """Values move with their weights, among the pairs that are known.

    The data itself is fitted again, by the replicates' short search. The result's stress comes from a longer
    one, and would beat them even on noise.
    """
    assert solved.dissimilarities is not None  # `prepare` has checked the size.
    problem, pairs = restarted(solved), as_listed(solved.dissimilarities)

    def stress1(index: int) -> float:
        shuffled = pairs.taking(generator(solved, index).permutation(pairs.known)) if index else pairs
        placed = replace(shuffled, first=pairs.first, second=pairs.second)
        return refit(with_pairs(problem, placed), solved.run).stress1

    stresses = np.array(for_each(stress1, range(solved.options.replicates + 1), solved))
    return Significance(p_value(-stresses) or 1.0, float(np.median(stresses[1:])))

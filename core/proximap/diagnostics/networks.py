"""Warnings about a graph that has no single matrix of paths: `sampled` and `mirror_ambiguous`."""

import numpy as np

from proximap.analyses.solved import Solved
from proximap.objectives.paths import ALL_PATHS
from proximap.orientation import spans
from proximap.results import Notice


def check_sampling(solved: Solved) -> Notice | None:
    if not (sampled := solved.result.stress.sampled_pairs):
        return None
    return Notice(
        "sampled",
        f"Over {ALL_PATHS:,} connected objects were mapped by their paths to some pivots, and not by all "
        f"paths. Stress is estimated from {sampled:,} pairs, drawn apart from those that were fitted.",
    )


def check_mirror(solved: Solved) -> Notice | None:
    network, fixed, dimensions = solved.problem.network, solved.problem.fixed, solved.options.dimensions
    if not (network and fixed) or solved.problem.initial is not None:
        return None
    held = np.bincount(network.components[fixed.objects], minlength=network.components.max() + 1)
    too_few = (held > 0) & ((held <= dimensions) | (not spans(fixed.positions)))
    if not len(loose := fixed.free[too_few[network.components[fixed.free]]]):
        return None
    return Notice(
        "mirror_ambiguous",
        f"The fixed points that hold {solved.names(loose)} are too few, so a mirror image fits as well. In "
        f"their component, fix at least {dimensions + 1} that are spread in every direction.",
    )

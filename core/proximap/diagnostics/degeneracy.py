"""`degenerate_fit`: a transform has reached a low stress by giving up what the data says.

Either the solver found that the transform goes flat, and so asks only for equally long pairs. Or an ordinal
fit has a low stress while many pairs that differ have collapsed into dots.
"""

import numpy as np

from proximap.analyses import shepard
from proximap.analyses.solved import Solved
from proximap.results import Notice

DOT = 0.05  # A pair has collapsed below this share of the root mean square distance.
DOTTED = 0.1  # The fit is degenerate if more than this share of the pairs has collapsed.
LOW_STRESS = 0.02  # Stress-1, below which a degenerate map passes for a good one.


def check(solved: Solved) -> Notice | None:
    if solved.solution.collapsed:
        return Notice(
            "degenerate_fit",
            f"The {solved.options.transform} fit goes flat: it makes the pairs about equally long, whatever "
            f"their values. So this is the ratio map, scored under that transform. {_cause(solved)}",
        )
    if solved.options.transform != "ordinal" or solved.result.stress.stress1 > LOW_STRESS:
        return None
    pairs = solved.result.shepard or shepard.analyse(solved)
    apart = pairs.dissimilarity > 0
    if np.count_nonzero(apart) < 4 or not pairs.distance[apart].any():
        return None
    relative = pairs.distance[apart] / pairs.distance[apart].max()
    short = relative < DOT * np.sqrt(np.mean(relative**2))
    if short.mean() <= DOTTED:
        return None
    # The object with the most short pairs is in the largest dot; those far from it make the fit collapse.
    centre = np.bincount(np.concatenate([pairs.i[apart][short], pairs.j[apart][short]])).argmax()
    away = np.linalg.norm(
        (solved.result.coordinates - solved.result.coordinates[centre]) / solved.task.scored.length, axis=1
    )
    outside = np.argsort(-away)[: np.count_nonzero(away > away.max() / 4)]
    return Notice(
        "degenerate_fit",
        "The ordinal map has groups as small as dots, so its low stress says little of what is inside them. "
        f"Far from the largest lie {solved.names(outside)}. Try transform=ratio or interval, or map each "
        "group by itself.",
    )


def _cause(solved: Solved) -> str:
    if solved.options.weighting and not solved.problem.is_graph:
        return "The `weighting` lets the shortest pairs decide the transform. Leave one of the two out."
    return (
        "That happens when weights are very uneven, or pairs are known only between two sets. Send rankings "
        "or ratings as `preferences`. Else use transform=ratio, or add pairs within each set."
    )

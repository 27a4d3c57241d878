"""`degenerate_fit`: a transform has reached a low stress by giving up what the data says."""

import numpy as np

from proximap.analyses import shepard
from proximap.analyses.solved import Solved
from proximap.results import Notice
from proximap.solvers.auto.collapse import LOW_STRESS, is_flat

DOT = 0.05  # A pair has collapsed below this share of the root mean square distance.
DOTTED = 0.1  # The fit is degenerate if more than this share of the pairs has collapsed.
FLAT = (
    "The {transform} fit collapses: it makes the known pairs about equally long, whatever their values. "
    "{outcome} That happens when pairs are few, or known only between two sets such as raters and objects. "
    "Send such rankings or ratings as `preferences`. Else use transform=ratio, or add pairs within each set."
)


def check(solved: Solved) -> Notice | None:
    transform = solved.options.transform
    if solved.solution.collapsed:
        outcome = "So this is the ratio map, scored under that transform."
        return Notice("degenerate_fit", FLAT.format(transform=transform, outcome=outcome))
    if transform == "ratio" or solved.result.stress.stress1 > LOW_STRESS:
        return None
    pairs = solved.result.shepard or shepard.analyse(solved)
    if is_flat(pairs.dissimilarity, pairs.disparity):
        return Notice("degenerate_fit", FLAT.format(transform=transform, outcome="Its stress means nothing."))
    apart = pairs.dissimilarity > 0
    if transform != "ordinal" or np.count_nonzero(apart) < 4 or not pairs.distance[apart].any():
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

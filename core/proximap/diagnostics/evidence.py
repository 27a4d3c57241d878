"""The pairs that a finished map rests on. The checks judge the map by these, not by the data as given."""

from dataclasses import replace

import numpy as np

from proximap.analyses.solved import Solved
from proximap.objectives.robust import errors_of
from proximap.objectives.stress import evaluation_of, in_map_units
from proximap.pairs.base import PairSet

MOST_PAIRS = 1_000_000  # Above so many, the checks that must list or copy the pairs are skipped.


def noise_of(pairs: PairSet, stress: float, dimensions: int) -> float:
    """Estimate the variance of one pair's residual, from a map's raw stress in map units.

    The estimate is never below the variance of rounding.
    """
    return stress / max(pairs.known - pairs.size * dimensions, 1) + 1e-14 * pairs.norm / pairs.known


def without_outliers(solved: Solved, *, even_if_complete: bool = False) -> Solved:
    """Return `solved` without the pairs that a robust fit set aside, and with its stress computed again.

    It is unchanged if too many pairs are known, and by default if none is missing.
    """
    model, robust, result = solved.task.model, solved.solution.robust, solved.result
    if not (model and robust and 0 < model.pairs.known <= MOST_PAIRS):
        return solved
    if not (model.pairs.missing or even_if_complete):
        return solved
    points = in_map_units(result.coordinates, model.pairs.length)
    errors = errors_of(replace(model, transformed=robust.transformed), points)
    if not (kept := model.listed.taking(np.abs(errors) <= 2 * robust.scale)).norm:
        return solved
    model = model.with_pairs(kept)
    score = evaluation_of(model.objective, result.coordinates, solved.run)
    return replace(
        solved,
        problem=replace(solved.problem, pairs=model.pairs),
        task=replace(solved.task, model=model, scored=model.objective),
        result=replace(result, stress=score.stress, point_stress=score.point_stress),
    )


def with_links(solved: Solved) -> Solved:
    """Return `solved` with the distances among the fixed points added to its problem's pairs."""
    pairs, fixed = solved.problem.pairs, solved.problem.fixed
    if not (pairs and fixed) or pairs.known > MOST_PAIRS:
        return solved
    linked = replace(fixed, positions=fixed.positions / pairs.length).linked(pairs)
    return replace(solved, problem=replace(solved.problem, pairs=linked))

"""Bootstrap replicates that add to each of the map's distances the residual of a pair of like distance.

They ask whether measuring the pairs again would give the same map. Residuals are enlarged by the share of the
noise that the fit took up. A perfect fit has no residuals, and so gets covariances of zero.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from proximap.analyses.refitting import (
    Sampler,
    distances_on,
    for_each,
    refit,
    replicate_generator,
    restarted,
    with_options,
    with_pairs,
)
from proximap.analyses.solved import Solved
from proximap.constraints.fixed import free_coordinates
from proximap.inputs.problem import Problem
from proximap.objectives.stress import in_map_units

BAND, MOST_BANDS = 60, 20  # Noise often grows with distance, so pairs draw from a band of like distances.
TRIAL_ROUNDS, TRIAL_PAIRS, MOST_TRIALS = 3, 4000, 6


def sampler(solved: Solved) -> Sampler:
    model, coordinates, outliers = solved.task.model, solved.result.coordinates, solved.result.outliers
    assert model is not None  # `prepare` has checked the size.
    pairs, transformed = model.listed, model.transformed
    if not pairs.known:  # A weighting has merged all objects into one, so there are no residuals to draw.
        return Sampler(lambda _: restarted(solved, coordinates), keeps_unit=True)
    distances, disparities = distances_on(pairs, coordinates), pairs.values
    if transformed:
        disparities = transformed.fit(in_map_units(coordinates, pairs.length)).disparities * pairs.length
    precisions = np.sqrt(pairs.weigh(np.ones(pairs.known)))
    bands = np.array_split(np.argsort(distances), np.clip(pairs.known // BAND, 1, MOST_BANDS))
    pools = [(disparities[band] - distances[band]) * precisions[band] for band in bands]
    middles, ranked = list(map(np.median, pools)), np.sort(pairs.values) if transformed else None
    # The pairs keep the weights that they had, and a robust loss its scale.
    scale = (outliers and outliers.scale) or None
    problem = with_options(restarted(solved, coordinates), weighting=None, loss_scale=scale)

    def draw(inflation: float, random: np.random.Generator) -> Problem:
        values = distances.copy()
        for band, pool, middle in zip(bands, pools, middles, strict=True):
            drawn = pool[random.integers(len(pool), size=len(pool))]
            values[band] += (middle + inflation * (drawn - middle)) / precisions[band]
        if ranked is not None:  # Back from disparities to the data's own scale, with its ties.
            values[np.argsort(values)] = ranked
        values = np.maximum(values, 0)
        return with_pairs(problem, replace(pairs, values=values, length=float(values.max()) or 1.0))

    # A fit takes up a part of the noise, so residuals are smaller than errors.
    freedom = free_coordinates(pairs.size, solved.options.dimensions, solved.problem.fixed)
    inflation = math.sqrt(pairs.known / max(pairs.known - freedom, 1))
    if solved.options.transform == "ordinal":
        inflation = _calibrated(inflation, draw, min(TRIAL_PAIRS // pairs.known + 1, MOST_TRIALS), solved)
    return Sampler(partial(draw, inflation), keeps_unit=not transformed)


def _calibrated(
    inflation: float, draw: Callable[[float, np.random.Generator], Problem], trials: int, solved: Solved
) -> float:
    """Return the factor on the residuals at which replicates have the data's stress.

    No formula tells how much noise a monotone regression takes up. With many ties it is most of it.
    """

    def stress1(inflation: float, index: int) -> float:
        return refit(draw(inflation, replicate_generator(solved, index, 0)), solved.run).stress1

    for _ in range(TRIAL_ROUNDS):
        with solved.run.stage(None, 0, 0):
            found = np.mean(for_each(partial(stress1, inflation), range(trials), solved))
        inflation *= float(np.clip(solved.result.stress.stress1 / found, 0.5, 2)) ** 0.8 if found else 1
    return inflation

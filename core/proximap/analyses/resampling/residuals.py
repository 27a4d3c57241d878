"""The map's distances, with residuals that are drawn from those of other pairs."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from proximap.analyses.refitting import distances_on, restarted, with_options, with_pairs
from proximap.analyses.solved import Solved
from proximap.arrays import Floats
from proximap.inputs.extras import free_coordinates
from proximap.inputs.problem import Problem
from proximap.objectives.stress import in_map_units

BAND, MOST_BANDS = 60, 20  # Noise often grows with distance, so pairs draw from a band of like distances.


def sampler(solved: Solved) -> Callable[[np.random.Generator], Problem]:
    model, coordinates, outliers = solved.task.model, solved.result.coordinates, solved.result.outliers
    assert model is not None  # `prepare` has checked the size.
    pairs, parameters = model.listed, free_coordinates(solved.problem)
    distances, disparities = distances_on(pairs, coordinates), pairs.values
    if model.transformed:
        disparities = (
            model.transformed.fit(in_map_units(coordinates, pairs.length)).disparities * pairs.length
        )
        # A monotone regression has a degree of freedom for each of its levels (Meyer and Woodroofe, 2000).
        is_ordinal = solved.options.transform == "ordinal"
        parameters += len(np.unique(disparities)) if is_ordinal else model.transformed.parameters
    precisions = np.sqrt(pairs.weigh(np.ones(pairs.known)))
    # A fit takes up a part of the noise, so residuals are smaller than errors.
    inflation = math.sqrt(pairs.known / max(pairs.known - parameters, 1))
    bands = np.array_split(np.argsort(distances), np.clip(pairs.known // BAND, 1, MOST_BANDS))
    pools = [
        _spread_out((disparities[band] - distances[band]) * precisions[band], inflation) for band in bands
    ]

    # The pairs keep the weights that they had, and a robust loss its scale.
    problem = with_options(
        restarted(solved, coordinates), weighting=None, loss_scale=(outliers and outliers.scale) or None
    )
    ranked = np.sort(pairs.values) if model.transformed else None

    def draw(random: np.random.Generator) -> Problem:
        values = distances.copy()
        for band, pool in zip(bands, pools, strict=True):
            values[band] += pool[random.integers(len(pool), size=len(pool))] / precisions[band]
        if ranked is not None:  # Back from disparities to the data's own scale, with its ties.
            values[np.argsort(values)] = ranked
        values = np.maximum(values, 0)
        return with_pairs(problem, replace(pairs, values=values, length=float(values.max()) or 1.0))

    return draw


def _spread_out(residuals: Floats, factor: float) -> Floats:
    middle = np.median(residuals)
    return np.asarray(middle + factor * (residuals - middle))

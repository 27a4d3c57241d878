"""How far each object moves when the data is resampled (Efron, 1979; Jacoby and Armstrong, 2014)."""

import numpy as np

from proximap.analyses.refitting import for_each, generator, refit
from proximap.analyses.resampling import SCHEMES
from proximap.analyses.solved import Solved
from proximap.arrays import Floats
from proximap.inputs.extras import resampled_part
from proximap.results import Stability
from proximap.runtime.run import blocks
from proximap.statistics.procrustes import Motion

HELD_VALUES = 2**20  # About how many coordinates of replicates are held at once.


def analyse(solved: Solved) -> Stability:
    """Each replicate starts from the map, so the ellipses show noise, and not the map's other minima."""
    coordinates, count = solved.result.coordinates, solved.options.replicates
    draw = SCHEMES[resampled := resampled_part(solved.problem)](solved)
    # Only under a ratio fit of residuals does a replicate have the map's own unit.
    scaling = resampled != "residuals" or solved.options.transform != "ratio"
    sums, products = np.zeros_like(coordinates), np.zeros((*coordinates.shape, coordinates.shape[1]))

    def offsets_of(index: int) -> Floats:
        found = refit(draw(generator(solved, index)), solved.run).coordinates
        if not solved.problem.fixed:
            found = Motion.onto(coordinates, found, scaling=scaling)(found)
        return found - coordinates

    def add(batch: tuple[int, int]) -> None:
        offsets = np.stack(for_each(offsets_of, range(*batch), solved), axis=1)
        sums[:] += offsets.sum(axis=1)
        products[:] += offsets.mT @ offsets

    solved.run.in_turn(add, blocks(count, coordinates.size, HELD_VALUES))
    products -= sums[:, :, None] * sums[:, None] / count
    return Stability(resampled, count, products / (count - 1))

"""How far each object moves when the data is resampled (Efron, 1979; Jacoby and Armstrong, 2014).

Replicates resample the columns of `points`, whole sources, or else the residuals. Each is aligned to the map
by Procrustes analysis, so a covariance shows an object's place among the others. With `fixed` points there is
no alignment, and it shows the place in their frame.
"""

import numpy as np

from proximap.analyses.refitting import for_each, refit, replicate_generator
from proximap.analyses.resampling import SCHEMES
from proximap.analyses.solved import Solved
from proximap.arrays import Floats
from proximap.inputs.extras import resampled_part
from proximap.results import Stability
from proximap.runtime.run import blocks
from proximap.statistics.procrustes import ProcrustesFit

HELD_VALUES = 2**20  # About how many coordinates of replicates are held at once.


def analyse(solved: Solved) -> Stability:
    """Return the covariance of each object's position over bootstrap replicates.

    Covariances are taken about the map, not the replicates' mean, so that they include a fit's bias.

    Each replicate starts from the map, so they show noise, and not the map's other minima.
    """
    coordinates, count, run = solved.result.coordinates, solved.options.replicates, solved.run
    with run.stage(None, 0, 0.1):
        sampler = SCHEMES[resampled := resampled_part(solved.problem)](solved)
    products = np.zeros((*coordinates.shape, coordinates.shape[1]))

    def offsets_of(index: int) -> Floats:
        found = refit(sampler.draw(replicate_generator(solved, index)), run).coordinates
        if not solved.problem.fixed:
            found = ProcrustesFit.onto(coordinates, found, scaling=not sampler.keeps_unit)(found)
        return found - coordinates

    def add(batch: tuple[int, int]) -> None:
        offsets = np.stack(for_each(offsets_of, range(*batch), solved), axis=1)
        products[:] += offsets.mT @ offsets

    with run.stage(None, 0.1, 1):
        run.in_turn(add, blocks(count, coordinates.size, HELD_VALUES))
    return Stability(resampled, count, products * (sampler.correction / count))

"""The weights that suit a map which stays still."""

import numpy as np

from proximap.arrays import Floats
from proximap.constraints.fixed import Fixed
from proximap.objectives.sources import ThreeWay
from proximap.objectives.views import Views
from proximap.runtime.run import Run
from proximap.solvers.descent import descend
from proximap.solvers.iteration import MAX_ITERATIONS
from proximap.solvers.lbfgs import Goal
from proximap.solvers.outcome import Outcome

EXACTLY = 1e-12  # The tolerance of a score.


def with_weights_fitted(
    objective: ThreeWay, coordinates: Floats, run: Run, tolerance: float, limit: int = MAX_ITERATIONS
) -> Outcome:
    """Fit the sources' weights to a map that stays fixed, and return the outcome."""
    outcome = Outcome(objective.packed(coordinates, objective.identities))
    if not objective.columns:
        return outcome
    held = Fixed(objective.size, np.arange(len(coordinates)), coordinates)
    return descend(objective, outcome, Goal(tolerance, limit, phase="start"), run, held)


def views_of(objective: ThreeWay, coordinates: Floats, run: Run) -> Views:
    """Return the sources' best views of a map of any size."""
    if not objective.columns or not (extent := np.ptp(coordinates, axis=0).max()):
        return Views(objective, objective.identities)
    coordinates = (coordinates - coordinates[0]) / extent
    spread = np.sqrt(2 * coordinates.var(axis=0).sum())
    fitted = with_weights_fitted(objective, coordinates / spread, run, EXACTLY)
    return Views(objective, objective.unpacked(fitted.points)[1] / (extent * spread))

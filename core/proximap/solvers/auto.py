"""The default solver: the lowest stress, soonest. `search/recipes` says how it searches each kind of data."""

from dataclasses import replace

from proximap.arrays import Floats
from proximap.constraints.sides import mirrored_back
from proximap.objectives.model import Model
from proximap.options import Options
from proximap.runtime.layout import by_axis, by_object
from proximap.runtime.run import Run
from proximap.solvers import landmarks
from proximap.solvers.descent import descend
from proximap.solvers.framing import Frame
from proximap.solvers.iterative import solution_of, solve_by
from proximap.solvers.lbfgs import Goal
from proximap.solvers.outcome import Found
from proximap.solvers.search import recipes
from proximap.solvers.starts import SLACK
from proximap.solvers.task import Solution, Task

AS_GOOD = 1.2  # A mirror image whose stress is within this factor fits as well.


def solve(task: Task, run: Run) -> Solution:
    if task.model is None and task.cloud:
        frame = Frame.of(task, run)
        return solution_of(landmarks.minimise(_minimise, task.cloud, frame, run), frame, run)
    return solve_by(_minimise, task, run, SLACK)


def _minimise(model: Model, initial: Floats | None, options: Options, run: Run) -> Found:
    """Search for the best map, keeping free objects on their `initial` side of the fixed points.

    This matters if the fixed points lie in a line or plane. The other side wins only if it fits clearly
    better.
    """
    found = recipes.minimise(model, initial, options, run)
    if initial is None or not (fixed := model.fixed):
        return found
    reached = by_object(found.best.points, fixed.size)
    if (image := mirrored_back(reached, initial, model.pairs, fixed.mask)) is None:
        return found
    goal = Goal(options.tolerance or 0.0, options.max_iterations or 0, "mirror")
    back = descend(model.objective, found.best.copy().changed(points=by_axis(image)), goal, run, fixed)
    fits = back.stress <= AS_GOOD * found.best.stress + 1e-12 * model.objective.norm
    return replace(found, best=back) if fits else found

"""Maps of objects and of the raters who ranked them. The objects come first among a task's points.

Each rater lies nearest the objects that it likes best (Coombs, 1964). A ratio fit is ordinary stress over the
pairs of a rater and an object. Among many raters the objects' places are searched on a sample, so time is
linear in the raters.
"""

from dataclasses import replace

import numpy as np

from proximap.arrays import Floats
from proximap.constraints.fixed import Fixed
from proximap.objectives.model import Model
from proximap.objectives.unfolding import ByRater, scored_for
from proximap.options import Options
from proximap.orientation import in_standard_pose
from proximap.pairs.graph import groups_of
from proximap.pairs.preferences import Preferences
from proximap.runtime.run import Run
from proximap.solvers.starts import generator
from proximap.solvers.task import Solution, Solver, Task
from proximap.solvers.unfolding import by_rater

SAMPLE = 600  # Raters. The objects' places are searched among so many, if there are over twice as many.
RATINGS = 30  # The sample must rate each object so often.


def task_for(
    preferences: Preferences, options: Options, initial: Floats | None, fixed: Floats | None
) -> Task:
    """Return the task of mapping objects and raters. `initial` and `fixed` are positions of the objects."""
    pairs = preferences.pairs
    scored = scored_for(preferences, options)
    model = None if isinstance(scored, ByRater) else Model(scored)
    held = None if fixed is None else Fixed(pairs.size, np.arange(preferences.objects), fixed)
    return Task(pairs.size, options, model, scored, None, initial, held, preferences=preferences)


def solve(solver: Solver, task: Task, run: Run) -> Solution:
    assert task.preferences is not None
    count, start, first = task.preferences.objects, task.fixed.positions if task.fixed else task.initial, None
    if start is None and (sample := _sample(task.preferences, task.options)):
        with run.stage("search", 0, 0.2):
            first = solve(solver, task_for(sample, task.options, None, None), run)
        start = first.coordinates[:count]
    with run.stage(None, 0.2 if first else 0, 1):
        found = _ratio(solver, task, start, run) if task.model else by_rater.solve(task, start, run)
    if first:
        found = replace(found, starts=first.starts, rivals=first.rivals)
    if not task.fixed and task.initial is None:
        found = replace(found, coordinates=in_standard_pose(found.coordinates))
    return replace(found, searched=np.arange(count))


def _sample(preferences: Preferences, options: Options) -> Preferences | None:
    wanted = max(
        SAMPLE, int(2 * RATINGS * preferences.raters / preferences.pairs.degrees[: preferences.objects].min())
    )
    if options.method != "auto" or preferences.raters <= 2 * wanted:
        return None
    sample = preferences.of_raters(np.sort(generator(options.seed).choice(preferences.raters, wanted, False)))
    return None if groups_of(sample.pairs).any() else sample


def _ratio(solver: Solver, task: Task, objects: Floats | None, run: Run) -> Solution:
    """Map preferences by ordinary stress.

    If `objects` has positions, the raters are first placed on those.
    """
    if objects is None:
        return solver(task, run)
    assert task.preferences is not None
    held = Fixed(task.size, np.arange(len(objects)), objects)
    start = by_rater.beside_favourites(task.preferences, objects)
    with run.stage("placement", 0, 1 if task.fixed else 0.4):
        placed = solver(replace(task, initial=start, constraint=held), run)
    if task.fixed:
        return placed
    with run.stage(None, 0.4, 1):
        return solver(replace(task, initial=placed.coordinates), run)

"""Scoring coordinates that come from anywhere."""

from proximap.analyses.shepard import shepard_of
from proximap.inputs.problem import Problem, read_coordinates
from proximap.inputs.tasks import scored_of
from proximap.objectives.stress import evaluation_of
from proximap.results import Evaluation, Shepard
from proximap.runtime.run import Listener, Run


def score(
    problem: Problem, coordinates: object, *, threads: int | None = None, progress: Listener | None = None
) -> Evaluation:
    """The stress of any coordinates.

    Args:
        problem: From `prepare`.
        coordinates: A row for each object, or a result. Rows that carry labels are matched by them.
        threads: The most cores to use; by default all, up to 8.
        progress: Called often on this thread. It cancels the work by raising.
    """
    checked = read_coordinates(coordinates, "coordinates", problem)
    with Run(threads, progress) as run:
        return evaluation_of(scored_of(problem, run), checked, run)


def shepard(
    problem: Problem, coordinates: object, *, threads: int | None = None, progress: Listener | None = None
) -> Shepard:
    """The Shepard diagram of any coordinates, as `include=shepard` gives it.

    Args:
        problem: From `prepare`.
        coordinates: A row for each object, or a result. Rows that carry labels are matched by them.
        threads: The most cores to use; by default all, up to 8.
        progress: Called often on this thread. It cancels the work by raising.
    """
    checked = read_coordinates(coordinates, "coordinates", problem)
    with Run(threads, progress) as run:
        return shepard_of(scored_of(problem, run), checked, run)

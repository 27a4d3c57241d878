"""Scoring coordinates that come from anywhere."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from proximap.analyses import in_time
from proximap.analyses.mantel import correlation_test
from proximap.analyses.permanova import model_test
from proximap.analyses.quality import quality_of
from proximap.analyses.shepard import shepard_of
from proximap.analyses.variables import fits_of
from proximap.arrays import Floats
from proximap.inputs.derived import derived
from proximap.inputs.kinds import kind_of
from proximap.inputs.problem import Problem
from proximap.inputs.tasks import pairs_of, sample_of
from proximap.objectives.base import Scored
from proximap.objectives.stress import evaluation_of
from proximap.operations.raters import of_objects, read_whole_map
from proximap.options import AnalysisOptions
from proximap.results import Evaluation, Shepard
from proximap.runtime.run import Listener, Run


def score(
    problem: Problem, coordinates: object, *, threads: int | None = None, progress: Listener | None = None
) -> Evaluation:
    """Return the stress of any coordinates, and the parts that the options `include`.

    Args:
        problem: From `prepare`.
        coordinates: A row for each object, or a result. Rows that carry labels are matched by them.
        threads: The most cores to use; by default all, up to 8.
        progress: Called often on this thread. It cancels the work by raising.
    """
    checked = read_whole_map(coordinates, problem)
    with Run(threads, progress) as run:
        with run.stage("distances", 0, 0):
            problem = derived(problem, run)
        options = problem.options
        if not (isinstance(options, AnalysisOptions) and options.include):
            scored = kind_of(problem).scored(problem, checked, run)
            return replace(_evaluation(problem, scored, checked, run), warnings=[*problem.notices])
        with run.stage("score", 0, 0.3):
            if not (problem.panel or sample_of(problem)):  # The score and the parts share one matrix.
                problem = replace(
                    problem, pairs=pairs_of(problem, run), cloud=None, table=problem.cloud or problem.table
                )
            scored = kind_of(problem).scored(problem, checked, run)
            evaluation = _evaluation(problem, scored, checked, run)
        with run.stage(None, 0.3, 1):
            analyses: dict[str, Callable[[], object]] = {
                "quality": partial(quality_of, problem, problem.pairs, scored, checked, run),
                "variables": partial(fits_of, problem, problem.pairs, checked[: problem.size], options, run),
                "permanova": partial(model_test, problem, problem.pairs, options, run),
                "mantel": partial(correlation_test, problem, problem.pairs, options, run),
            }
            parts = in_time(
                {name: analyses[name] for name in analyses if name in options.include}, options, run
            )
    return replace(evaluation, **parts | {"warnings": problem.notices + parts["warnings"]})


def _evaluation(problem: Problem, scored: Scored, coordinates: Floats, run: Run) -> Evaluation:
    evaluation = evaluation_of(scored, coordinates, run)
    return of_objects(evaluation, problem.panel) if problem.panel else evaluation


def shepard(
    problem: Problem, coordinates: object, *, threads: int | None = None, progress: Listener | None = None
) -> Shepard:
    """Return the Shepard diagram of any coordinates, as `include=shepard` gives it.

    Args:
        problem: From `prepare`.
        coordinates: A row for each object, or a result. Rows that carry labels are matched by them.
        threads: The most cores to use; by default all, up to 8.
        progress: Called often on this thread. It cancels the work by raising.
    """
    checked = read_whole_map(coordinates, problem)
    with Run(threads, progress) as run:
        problem = derived(problem, run)
        return shepard_of(problem, kind_of(problem).scored(problem, checked, run), checked, run)

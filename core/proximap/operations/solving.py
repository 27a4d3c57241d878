"""From a checked problem to a scored map."""

from dataclasses import replace

from proximap.analyses import analysed
from proximap.analyses.solved import Solved
from proximap.diagnostics import notices_of
from proximap.doubts import warning_of_doubts
from proximap.inputs.derived import derived
from proximap.inputs.kinds import kind_of, solution_of
from proximap.inputs.problem import Problem
from proximap.objectives.robust import outliers_of
from proximap.objectives.stress import evaluation_of
from proximap.operations.raters import with_raters
from proximap.options import ITERATIVE, STATISTICS, Options
from proximap.projection.gower import gower_offset
from proximap.results import Embedding
from proximap.runtime.run import Listener, Run
from proximap.solvers import iteration
from proximap.solvers.search.polish import default_tolerance
from proximap.solvers.task import Solution, Task

SCORING = 0.02  # Scoring's share of the progress after the solve. The extra parts get the rest.


@warning_of_doubts
def solve(problem: Problem, *, threads: int | None = None, progress: Listener | None = None) -> Embedding:
    """Compute the map of a prepared problem, and return it with its stress, extra parts and warnings.

    Args:
        problem: From `prepare`, with `Options`.
        threads: The most cores to use; by default all, up to 8. The map is the same for any number.
        progress: Called often on this thread. It cancels the solve by raising.
    """
    if not isinstance(problem.options, Options):
        raise TypeError("To solve a problem, prepare it with Options.")
    options = _with_defaults(problem.options, problem)
    # A classical map has no best so far. Its time limit is only for the statistics.
    time_limit = options.time_limit if options.method in ITERATIVE else None
    mapping = 0.95 if set(options.include).isdisjoint(STATISTICS) else 0.3
    with Run(threads, progress, time_limit) as run:
        with run.stage("distances", 0, solving := _share_before_solving(problem) * mapping):
            problem = derived(problem, run)
            task = kind_of(problem).task(problem, options, run)
        run.stress_unit = task.scored.stress_unit
        with run.stage("start", solving, mapping):
            solution = solution_of(problem, task, run)
        with run.stage("score", mapping, 1):
            task = task.after(solution)
            result = _scored(problem, task, solution, run)
            with run.stage(None, SCORING, 1):
                solved = analysed(Solved(problem, task, solution, result, run))
            warnings = [*problem.notices, *notices_of(solved), *solved.result.warnings]
        return replace(solved.result, warnings=warnings, seconds=run.seconds)


def _share_before_solving(problem: Problem) -> float:
    if problem.options.shortest_paths and not problem.network:
        return 0.4
    return 0.1 if problem.cloud else 0


def _scored(problem: Problem, task: Task, solution: Solution, run: Run) -> Embedding:
    options, coordinates, starts = task.options, solution.coordinates, solution.starts
    with run.stage("score", 0, SCORING):
        constant = solution.additive_constant
        has_formula = not (problem.network or options.constraint)
        offset = gower_offset(problem, coordinates, options, constant, run) if has_formula else None
        constraint = task.constraint.summary(coordinates) if task.constraint else None
        model, outliers = task.model, None
        if model and solution.robust:
            model = replace(model, transformed=solution.robust.transformed)
            outliers = outliers_of(model, solution.robust.scale, coordinates, run)
        curve = (
            model.curve(coordinates) if model and options.transform != "ratio" and not task.sources else None
        )
    evaluation = evaluation_of(task.scored, coordinates, run)
    last = replace(solution.trace[-1], stress=evaluation.stress.raw, seconds=run.seconds)
    result = Embedding(
        coordinates=coordinates,
        labels=problem.labels,
        groups=problem.groups,
        components=problem.components,
        stress=evaluation.stress,
        point_stress=evaluation.point_stress,
        sources=solution.views.fits(coordinates, run) if solution.views else None,
        trace=[*solution.trace[:-1], last],
        iterations=solution.iterations,
        converged=solution.stop_reason in ("tolerance", "exact"),
        stop_reason=solution.stop_reason,
        starts=starts,
        eigenvalues=solution.eigenvalues,
        trace_share=solution.trace_share,
        additive_constant=solution.additive_constant,
        gower_offset=offset,
        fitted_transform=curve,
        outliers=outliers,
        constraint=constraint and replace(constraint, share=solution.explained),
        reading=problem.reading,
        options=options.resolved(starts=starts.tried) if starts else options,
        seconds=run.seconds,
        warnings=[],
    )
    return with_raters(result, task.scored, problem.panel, run) if problem.panel else result


def _with_defaults(options: Options, problem: Problem) -> Options:
    if options.measure.takes_p and options.p is None:
        options = options.resolved(p=2.0)
    if options.method not in ITERATIVE:
        return options
    tolerance = (
        default_tolerance(problem.size + (problem.panel.size if problem.panel else 0))
        if options.method == "auto"
        else iteration.TOLERANCE
    )
    return options.resolved(
        starts=options.starts if problem.initial is None else 1,
        max_iterations=options.max_iterations or iteration.MAX_ITERATIONS,
        tolerance=tolerance if options.tolerance is None else options.tolerance,
    )

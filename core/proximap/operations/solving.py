"""From a checked problem to a scored map."""

from dataclasses import replace

from proximap.diagnostics import notices_of
from proximap.diagnostics.solved import Solved
from proximap.inputs.problem import Problem
from proximap.objectives.model import model_of
from proximap.operations.scoring import evaluation_of, sample_of, shepard_of
from proximap.options import Options
from proximap.pairs.sampled import Sampled
from proximap.projection.gower import gower_offset
from proximap.projection.transform import fitted_transform
from proximap.results import Embedding
from proximap.runtime.run import Listener, Run
from proximap.solvers import iteration
from proximap.solvers.auto import solver
from proximap.solvers.dispatch import find_map


def solve(problem: Problem, *, threads: int | None = None, progress: Listener | None = None) -> Embedding:
    """Map a problem. `progress` is called often on this thread, and cancels the solve by raising."""
    if not isinstance(problem.options, Options):
        raise TypeError("To solve a problem, prepare it with Options.")
    options = _with_defaults(problem.options, problem)
    with Run(threads, progress, options.time_limit) as run:
        with run.stage("distances", 0, solving := 0.1 if problem.cloud else 0):
            model = sample_of(problem) or model_of(problem, run)
        pairs = model if isinstance(model, Sampled) else model.objective
        run.stress_unit = pairs.stress_unit
        with run.stage("start", solving, 0.95):
            found = find_map(problem, model, options, run)
        coordinates, parts, shepard = found.coordinates * pairs.length, found.parts, None
        with run.stage("score", 0.95, 0.96):
            offset = gower_offset(problem, coordinates, options, parts.get("additive_constant"), run)
            transform = fitted_transform(pairs, coordinates, options)
        with run.stage("score", 0.96, 1):
            evaluation = evaluation_of(pairs, coordinates, run)
            if "shepard" in options.include:
                shepard = shepard_of(pairs, coordinates, run)
            notices = notices_of(Solved(problem, options, model, found, coordinates, evaluation, run))
        parts["trace"][-1] = replace(parts["trace"][-1], stress=evaluation.stress.raw, seconds=run.seconds)
        return Embedding(
            coordinates=coordinates,
            labels=problem.labels,
            groups=problem.groups,
            stress=evaluation.stress,
            point_stress=evaluation.point_stress,
            converged=parts["stop_reason"] in ("tolerance", "exact"),
            gower_offset=offset,
            fitted_transform=transform,
            shepard=shepard,
            reading=problem.reading,
            options=replace(options, starts=parts["starts"].tried) if parts["starts"] else options,
            seconds=run.seconds,
            warnings=[*problem.notices, *found.notices, *notices],
            **parts,
        )


def _with_defaults(options: Options, problem: Problem) -> Options:
    if options.metric == "minkowski" and options.p is None:
        options = replace(options, p=2.0)
    if options.method == "classical":
        return options
    tolerance = solver.default_tolerance(problem.size) if options.method == "auto" else iteration.TOLERANCE
    return replace(
        options,
        starts=options.starts if problem.initial is None else 1,
        max_iterations=options.max_iterations or iteration.MAX_ITERATIONS,
        tolerance=tolerance if options.tolerance is None else options.tolerance,
    )

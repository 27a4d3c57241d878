"""From a checked problem to a scored map."""

from dataclasses import replace
from typing import Any

import numpy as np

from proximap.arrays import Floats
from proximap.auto import landmarks, solver
from proximap.layout import by_axis, by_object
from proximap.methods import classical, geometric, iteration, smacof
from proximap.methods.outcome import Outcome, Solution
from proximap.model import Model, model_of
from proximap.notices import notices_of
from proximap.options import Options
from proximap.orientation import centred, on_principal_axes, with_signs_fixed
from proximap.pairs.dense import Dense
from proximap.pairs.sampled import Sampled
from proximap.problem import Problem
from proximap.results import Embedding, Spectrum, Starts, TraceEntry
from proximap.run import Listener, Run
from proximap.scoring import evaluation_of, sample_of, shepard_of

Parts = dict[str, Any]  # The fields of an Embedding that depend on the method.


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
        floor = 0.0
        with run.stage("start", solving, 0.95):
            if options.method == "classical":
                found = _classical(problem, model, options, run)
                coordinates, floor = (
                    with_signs_fixed(found.coordinates),
                    found.floor / (found.eigenvalues[0] or 1),
                )
                parts = _classical_parts(found, pairs.length, options)
            else:
                coordinates, parts = _iterative(problem, model, options, run)
                options = replace(options, starts=parts["starts"].tried)
        coordinates *= pairs.length
        with run.stage("score", 0.95, 1):
            evaluation = evaluation_of(pairs, coordinates, run)
            shepard = None
            if "shepard" in options.include or options.transform == "ordinal":
                shepard = shepard_of(pairs, coordinates, run)
        parts["trace"][-1] = replace(parts["trace"][-1], stress=evaluation.stress.raw, seconds=run.seconds)
        return Embedding(
            coordinates=coordinates,
            labels=problem.labels,
            groups=problem.groups,
            stress=evaluation.stress,
            point_stress=evaluation.point_stress,
            converged=parts["stop_reason"] in ("tolerance", "exact"),
            shepard=shepard if "shepard" in options.include else None,
            options=options,
            seconds=run.seconds,
            warnings=problem.notices
            + notices_of(options, evaluation.stress, parts["stop_reason"], floor, shepard),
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


def _classical(
    problem: Problem, model: Model | Sampled, options: Options, run: Run
) -> classical.ClassicalMap:
    if problem.cloud and options.metric == "euclidean" and not options.correction:
        length = model.length if isinstance(model, Sampled) else model.pairs.length
        centred = problem.cloud.about(options.origin, problem.cloud.points)
        centred /= length
        return classical.principal_components(centred, options, run)
    assert isinstance(model, Model)
    assert isinstance(model.pairs, Dense)
    return classical.solve(model.pairs, options, run)


def _classical_parts(found: classical.ClassicalMap, length: float, options: Options) -> Parts:
    def shares(values: Floats, total: float) -> Floats:
        return values / total if total else np.zeros_like(values)

    spectrum = None
    if found.spectrum is not None:
        positive, leading = float(found.spectrum.clip(0).sum()), found.eigenvalues.clip(0).sum(keepdims=True)
        fits = np.concatenate(
            [shares(leading, float(np.abs(found.spectrum).sum())), shares(leading, positive)]
        )
        spectrum = Spectrum(found.spectrum * length**2, shares(found.eigenvalues, positive), fits)
    constants = {None: None, "cailliez": found.shift * length, "lingoes": found.lift / 2 * length**2}
    return {
        "eigenvalues": found.eigenvalues * length**2,
        "trace_share": shares(found.eigenvalues, found.trace),
        "additive_constant": constants[options.correction],
        "spectrum": spectrum,
        "trace": [TraceEntry(0, "classical", 0.0, 0.0)],
        "iterations": 0,
        "stop_reason": "exact",
        "starts": None,
    }


def _iterative(problem: Problem, model: Model | Sampled, options: Options, run: Run) -> tuple[Floats, Parts]:
    length = model.length if isinstance(model, Sampled) else model.pairs.length
    initial = None
    if problem.initial is not None:
        initial = (problem.initial - problem.initial[0]) / length
    if isinstance(model, Sampled):
        solution = landmarks.solve(model.cloud, initial, options, run)
    else:
        solution = _solve_model(model, initial, options, run)
    best = solution.best
    coordinates = by_object(best.points, problem.size)
    return centred(coordinates) if initial is not None else with_signs_fixed(
        on_principal_axes(coordinates)
    ), {
        "trace": [replace(entry, stress=entry.stress * run.stress_unit) for entry in best.trace],
        "iterations": best.iterations,
        "stop_reason": "time_limit" if run.timed_out else best.stop_reason,
        "starts": solution.starts,
    }


def _solve_model(model: Model, initial: Floats | None, options: Options, run: Run) -> Solution:
    if model.places is not None:
        leaders = np.unique(model.places, return_index=True)[1]
        solution = _solve_model(model.merged(), None if initial is None else initial[leaders], options, run)
        best = solution.best
        best.points = by_axis(best.points.T[model.places])
        constant = model.objective.measure(best.points, run).shares.sum() / 2 - best.stress
        best.trace = [replace(entry, stress=entry.stress + float(constant)) for entry in best.trace]
        return solution
    if not model.pairs.norm:
        best = Outcome(by_axis(np.zeros((model.pairs.size, options.dimensions))), stop_reason="exact")
        best.record("start", 0.0, run)
        return Solution(best, Starts(1, 1))
    if options.method == "auto":
        return solver.solve(model, initial, options, run)
    if options.method == "smacof":
        return iteration.solve(model, smacof.stepper(model.pairs, run), initial, options, run)
    return iteration.solve(model, geometric.stepper(model.objective, options, run), initial, options, run)

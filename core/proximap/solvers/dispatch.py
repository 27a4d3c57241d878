"""Choosing the solver for a problem, and turning what it found into the fields of a result."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from proximap.arrays import Floats
from proximap.inputs.problem import Problem
from proximap.objectives.model import Model
from proximap.options import Options
from proximap.pairs.dense import Dense
from proximap.pairs.sampled import Sampled
from proximap.results import Notice, Spectrum, TraceEntry
from proximap.runtime.layout import by_axis, by_object
from proximap.runtime.run import Run
from proximap.solvers import classical, geometric, iteration, smacof
from proximap.solvers.auto import landmarks, solver
from proximap.solvers.orientation import centred, on_principal_axes, with_signs_fixed
from proximap.solvers.outcome import Solution, one_dot


@dataclass(frozen=True)
class Found:
    coordinates: Floats  # In map units.
    parts: dict[str, Any]  # The fields of an Embedding that depend on the method.
    notices: list[Notice] = field(default_factory=list)
    solution: Solution | None = None


def find_map(problem: Problem, model: Model | Sampled, options: Options, run: Run) -> Found:
    length = model.length if isinstance(model, Sampled) else model.pairs.length
    if options.method != "classical":
        # About the median, so that neither a far-off origin nor a stray row costs the others their digits.
        initial = None if (given := problem.initial) is None else (given - np.median(given, axis=0)) / length
        return _of_solution(_solve(model, initial, options, run), problem, run)
    if problem.cloud and options.metric == "euclidean" and not options.correction:
        rows = problem.cloud.about(options.origin, problem.cloud.points)
        rows /= length
        return _of_classical(classical.principal_components(rows, options, run), length, options)
    assert isinstance(model, Model)
    assert isinstance(model.pairs, Dense)
    return _of_classical(classical.solve(model.pairs, options, run), length, options)


def _solve(model: Model | Sampled, initial: Floats | None, options: Options, run: Run) -> Solution:
    if isinstance(model, Sampled):
        return landmarks.solve(model.cloud, initial, options, run)
    if model.places is not None:
        leaders = np.unique(model.places, return_index=True)[1]
        solution = _solve(model.merged(), None if initial is None else initial[leaders], options, run)
        best = solution.best
        best.points = by_axis(best.points.T[model.places])
        constant = float(model.objective.measure(best.points, run).shares.sum() / 2 - best.stress)
        best.trace = [replace(entry, stress=entry.stress + constant) for entry in best.trace]
        return replace(solution, searched=leaders)
    if not model.pairs.norm:
        return one_dot(model.pairs.size, options.dimensions, run)
    if options.method == "auto":
        return solver.solve(model, initial, options, run)
    if options.method == "smacof":
        return iteration.solve(model, smacof.stepper(model.pairs, run), initial, options, run)
    return iteration.solve(model, geometric.stepper(model.objective, options, run), initial, options, run)


def _of_solution(solution: Solution, problem: Problem, run: Run) -> Found:
    best = solution.best
    coordinates = centred(by_object(best.points, problem.size))
    if problem.initial is None:
        coordinates = with_signs_fixed(on_principal_axes(coordinates))
    parts = {
        "trace": [replace(entry, stress=entry.stress * run.stress_unit) for entry in best.trace],
        "iterations": best.iterations,
        "stop_reason": "time_limit" if run.timed_out else best.stop_reason,
        "starts": solution.starts,
    }
    return Found(coordinates, parts, solution=solution)


def _of_classical(found: classical.ClassicalMap, length: float, options: Options) -> Found:
    def shares(values: Floats, total: float) -> Floats:
        return values / total if total else np.zeros_like(values)

    spectrum = None
    if found.spectrum is not None:
        positive, absolute = float(found.spectrum.clip(0).sum()), float(np.abs(found.spectrum).sum())
        leading = found.eigenvalues.clip(0).sum(keepdims=True)
        fits = np.concatenate([shares(leading, absolute), shares(leading, positive)])
        spectrum = Spectrum(found.spectrum * length**2, shares(found.eigenvalues, positive), fits)
    constants = {None: None, "cailliez": found.shift * length, "lingoes": found.lift / 2 * length**2}
    parts = {
        "eigenvalues": found.eigenvalues * length**2,
        "trace_share": shares(found.eigenvalues, found.trace),
        "additive_constant": constants[options.correction],
        "spectrum": spectrum,
        "trace": [TraceEntry(0, "classical", 0.0, 0.0)],
        "iterations": 0,
        "stop_reason": "exact",
        "starts": None,
    }
    return Found(
        with_signs_fixed(found.coordinates),
        parts,
        classical.notices_of_spectrum(found.eigenvalues[0], found.floor),
    )

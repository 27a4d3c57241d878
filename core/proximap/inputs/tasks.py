"""From a checked problem to what solvers and scores work on."""

from dataclasses import replace

import numpy as np

from proximap.arrays import Floats
from proximap.inputs import limits
from proximap.inputs.problem import Problem
from proximap.objectives.base import Scored
from proximap.objectives.model import Model
from proximap.objectives.paths import ByComponent, SampledPaths, scored_by_paths
from proximap.objectives.sources import ThreeWay
from proximap.objectives.unfolding import scored_for
from proximap.objectives.views import Views
from proximap.options import Options
from proximap.pairs.base import PairSet
from proximap.pairs.listed import as_dense
from proximap.pairs.sampled import Sampled
from proximap.runtime.run import Run
from proximap.solvers.sources.weights import views_of
from proximap.solvers.task import Task
from proximap.solvers.unfolding import task_for


def task_of(problem: Problem, options: Options, run: Run) -> Task:
    if problem.panel:
        fixed = problem.fixed.positions if problem.fixed else None
        return task_for(problem.panel.preferences, options, problem.initial, fixed)
    if problem.sources:
        objective = ThreeWay.of(problem.sources, options, options.dimensions)
        views, model = Views(objective, objective.identities), Model(pairs_of(problem, run))
        return Task(problem.size, options, model, views, None, problem.initial, sources=objective)
    if sample := sample_of(problem):
        return Task(problem.size, options, None, sample, problem.cloud, problem.initial, problem.fixed)
    model = model_of(problem, run)
    return Task(problem.size, options, model, model.objective, problem.cloud, problem.initial, problem.fixed)


def scored_of(problem: Problem, coordinates: Floats, run: Run) -> Scored:
    """Several sources get the weights that suit `coordinates` best."""
    if problem.sources:
        return views_of(ThreeWay.of(problem.sources, problem.options, coordinates.shape[1]), coordinates, run)
    if problem.panel:
        return scored_for(problem.panel.preferences, problem.options)
    return sample_of(problem) or model_of(problem, run).objective


def model_of(problem: Problem, run: Run) -> Model:
    return Model.of(pairs_of(problem, run), problem.options, bool(problem.fixed and problem.fixed.sets_unit))


def sample_of(problem: Problem) -> Sampled | SampledPaths | ByComponent | None:
    """What stands in for a matrix: a sample of the pairs of many `points`, or a graph's paths."""
    if problem.network:
        return scored_by_paths(problem.network, problem.options)
    return Sampled(problem.cloud) if problem.cloud and problem.size > limits.MATRIX_FROM_POINTS else None


def pairs_of(problem: Problem, run: Run) -> PairSet:
    if problem.cloud is None:
        assert problem.pairs is not None
        return problem.pairs
    if problem.pairs is None:
        return problem.cloud.dense(slice(None), run)
    counted = as_dense(problem.pairs)
    values = problem.cloud.square(slice(None), run)[0] + counted.values  # Zero, or NaN for a pair left out.
    length = float(np.nanmax(values)) or 1.0
    return replace(counted, values=values, unit=1 / length, length=length)

"""From a checked problem to what solvers and scores work on."""

from dataclasses import replace

import numpy as np

from proximap.inputs import limits
from proximap.inputs.problem import Problem
from proximap.objectives.model import Model
from proximap.objectives.paths import ByComponent, SampledPaths, scored_by_paths
from proximap.pairs.base import PairSet
from proximap.pairs.listed import as_dense
from proximap.pairs.sampled import Sampled
from proximap.runtime.run import Run


def model_of(problem: Problem, run: Run) -> Model:
    return Model.of(pairs_of(problem, run), problem.options, bool(problem.fixed and problem.fixed.sets_unit))


def sample_of(problem: Problem) -> Sampled | SampledPaths | ByComponent | None:
    """Return what a map is scored on where there is no matrix, else None.

    That is a sample of the pairs of many `points`, or a graph's shortest paths.
    """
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

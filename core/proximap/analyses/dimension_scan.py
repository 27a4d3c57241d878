"""Stress against the number of dimensions, also on pairs that were left out of the fit.

The choice is the one-standard-error rule of cross-validation (Hastie, Tibshirani and Friedman, 2009, 7.10).
"""

import math
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import minimum_spanning_tree

from proximap.analyses.refitting import (
    distances_on,
    for_each,
    generator,
    refit,
    restarted,
    with_options,
    with_pairs,
)
from proximap.analyses.solved import Solved
from proximap.arrays import Floats, Integers
from proximap.inputs.problem import Problem
from proximap.objectives.weighting import weights_by
from proximap.options import SCANNED, Options
from proximap.pairs.listed import Listed, as_listed
from proximap.results import DimensionScan
from proximap.runtime.run import Run
from proximap.solvers.auto.strategy import default_tolerance
from proximap.solvers.iteration import MAX_ITERATIONS

FOLDS = 10
ENOUGH_HELD_OUT = 5000  # Pairs. Large data needs only some of the folds.
ALWAYS_CONNECTED = 30  # With all pairs of so many objects, leaving out a tenth cuts off none.
NEGLIGIBLE = 1e-4  # In Stress-1. On exact data, smaller differences show only where the solver stopped.


def analyse(solved: Solved) -> DimensionScan:
    assert solved.dissimilarities is not None  # `prepare` has checked the size.
    problem, run = with_pairs(restarted(solved), solved.dissimilarities), solved.run
    pairs, counts = as_listed(solved.dissimilarities), range(1, max(SCANNED, solved.options.dimensions) + 1)
    folds = _folds(pairs, generator(solved))
    weights = _weights(pairs.taking(np.concatenate(folds)), solved.options)

    def stress1(dimensions: int) -> float:
        if dimensions == solved.options.dimensions:
            return solved.result.stress.stress1
        starts = None if solved.options.method == "auto" else solved.options.starts
        return refit(with_options(problem, dimensions=dimensions, starts=starts), run).stress1

    def held_out_stress1(dimensions: int) -> tuple[float, float]:
        predict = partial(_predicted, with_options(problem, dimensions=dimensions), pairs, run)
        return _score(np.hstack(for_each(predict, folds, solved)), weights)

    with run.stage(None, 0, 0.3):
        stresses = for_each(stress1, counts, solved)
    with run.stage(None, 0.3, 1):
        held_out, errors = np.transpose(run.in_turn(held_out_stress1, counts))
    bound = held_out.min() + max(errors[held_out.argmin()], NEGLIGIBLE)
    return DimensionScan(
        np.array(counts), np.array(stresses), held_out.copy(), counts[int((held_out <= bound).argmax())]
    )


def _folds(pairs: Listed, random: np.random.Generator) -> list[Integers]:
    """Sets of pairs to leave out. A random spanning tree is in none, so the rest always link all objects."""
    order = random.permutation(pairs.known)
    if pairs.missing or pairs.size < ALWAYS_CONNECTED:
        ends = pairs.first[order].astype(np.int32), pairs.second[order].astype(np.int32)
        graph = coo_array((np.arange(1.0, pairs.known + 1), ends), shape=(pairs.size, pairs.size))
        order = np.delete(order, minimum_spanning_tree(graph).data.astype(np.int64) - 1)
    folds = np.array_split(order, min(FOLDS, len(order)))
    return folds[: math.ceil(ENOUGH_HELD_OUT / len(folds[0]))]


def _predicted(problem: Problem, pairs: Listed, run: Run, fold: Integers) -> Floats:
    """The distances and disparities of a fold's pairs, as two rows, on a map that was made without them."""
    held, problem = (
        pairs.taking(fold),
        with_pairs(problem, pairs.taking(np.delete(np.arange(pairs.known), fold))),
    )
    options = problem.options
    assert isinstance(options, Options)
    if options.method == "classical":  # It needs every pair, so it gets guesses at these from the others.
        search = Options(
            dimensions=options.dimensions,
            seed=options.seed,
            starts=1,
            max_iterations=MAX_ITERATIONS,
            tolerance=default_tolerance(pairs.size),
        )
        values = pairs.values.copy()
        values[fold] = distances_on(held, refit(replace(problem, options=search), run).coordinates)
        problem = with_pairs(problem, replace(pairs, values=values))
    task, coordinates, _ = refit(problem, run)
    distances, disparities = distances_on(held, coordinates), held.values
    if task.model and task.model.transformed:
        bounds = task.model.transformed.disparity_range(task.model.curve(coordinates), held.values)
        disparities = np.clip(distances, *bounds)
    return np.array([distances, disparities]) / pairs.length


def _weights(pairs: Listed, options: Options) -> Floats:
    if not options.weighting:
        return pairs.weigh(np.ones(pairs.known))
    # Objects at distance zero share a position, and their pair has no finite weight.
    return pairs.weigh(np.where(pairs.scaled > 1e-12, weights_by(options.weighting, pairs.scaled), 0))


def _score(predicted: Floats, weights: Floats) -> tuple[float, float]:
    """Stress-1 and its standard error, from rows of distances and disparities."""
    distances, disparities = predicted * np.sqrt(weights)
    if not (distances.any() and disparities.any()):
        return float(distances.any() or disparities.any()), 0.0
    errors = (distances - disparities * (distances @ disparities) / (disparities @ disparities)) ** 2
    stress = math.sqrt(errors.sum() / (distances @ distances))
    return stress, stress and stress * float(errors.std() / errors.mean()) / (2 * math.sqrt(len(errors)))

"""Stress against the number of dimensions, also on pairs that were left out of the fit.

The choice is the one-standard-error rule of cross-validation (Hastie, Tibshirani and Friedman, 2009, 7.10).

Stress on all pairs falls with every dimension, even on noise. Stress on held-out pairs stops falling once
further axes fit only noise. The folds are over pairs, and never cut an object off. Classical scaling needs
every pair, so it gets a fold's values from a ratio fit to the other pairs.
"""

import math
from dataclasses import replace
from functools import partial

import numpy as np
import scipy

from proximap.analyses.refitting import (
    distances_on,
    for_each,
    lists_of,
    refit,
    replicate_generator,
    restarted,
    with_lists,
    with_options,
    with_pairs,
)
from proximap.analyses.solved import Solved
from proximap.arrays import Floats, Integers
from proximap.inputs.problem import Problem
from proximap.objectives.model import Model
from proximap.objectives.views import Views
from proximap.objectives.weighting import weights_by
from proximap.options import SCANNED, Options
from proximap.pairs.listed import Listed
from proximap.results import DimensionScan
from proximap.runtime.run import Run
from proximap.solvers.iteration import MAX_ITERATIONS
from proximap.solvers.search.polish import default_tolerance

FOLDS = 10
ENOUGH_HELD_OUT = 5000  # Pairs. Large data needs only some of the folds.
ALWAYS_CONNECTED = 30  # With all pairs of so many objects, leaving out a tenth cuts off none.
NEGLIGIBLE = 1e-4  # In Stress-1. On exact data, smaller differences show only where the solver stopped.

Fold = tuple[Integers, ...]  # The pairs that are left out of each list.


def analyse(solved: Solved) -> DimensionScan:
    assert solved.dissimilarities is not None  # `prepare` has checked the size.
    problem, run = with_pairs(restarted(solved), solved.dissimilarities), solved.run
    lists, counts = lists_of(solved), range(1, max(SCANNED, solved.options.dimensions) + 1)
    folds = _folds(lists, replicate_generator(solved))
    held = [pairs.taking(own) for fold in folds for pairs, own in zip(lists, fold, strict=True)]
    weights = np.concatenate([_weights(pairs, solved.options) for pairs in held])

    def stress1(dimensions: int) -> float:
        if dimensions == solved.options.dimensions:
            return solved.result.stress.stress1
        starts = None if solved.options.method == "auto" else solved.options.starts
        return refit(with_options(problem, dimensions=dimensions, starts=starts), run).stress1

    def held_out_stress1(dimensions: int) -> tuple[float, float]:
        predict = partial(_predicted, with_options(problem, dimensions=dimensions), lists, run)
        return _score(np.hstack(for_each(predict, folds, solved)), weights)

    with run.stage(None, 0, 0.3):
        stresses = for_each(stress1, counts, solved)
    with run.stage(None, 0.3, 1):
        held_out, errors = np.transpose(run.in_turn(held_out_stress1, counts))
    bound = held_out.min() + max(errors[held_out.argmin()], NEGLIGIBLE)
    return DimensionScan(
        np.array(counts), np.array(stresses), held_out.copy(), counts[int((held_out <= bound).argmax())]
    )


def _folds(lists: list[Listed], random: np.random.Generator) -> list[Fold]:
    spare = [_spare(pairs, random) for pairs in lists]
    if len(lists) > 1:  # A source with only zeros left could not be scaled.
        spare = [order[order != pairs.values.argmax()] for pairs, order in zip(lists, spare, strict=True)]
    count = min(FOLDS, max(map(len, spare)))
    folds = list(zip(*(np.array_split(order, count) for order in spare), strict=True))
    return folds[: math.ceil(ENOUGH_HELD_OUT / sum(map(len, folds[0])))]


def _spare(pairs: Listed, random: np.random.Generator) -> Integers:
    """Return the indices of the pairs that may be held out, shuffled.

    A random spanning tree is never held out, so all objects stay connected.
    """
    order = random.permutation(pairs.known)
    if pairs.missing or pairs.size < ALWAYS_CONNECTED:
        ends = pairs.first[order].astype(np.int32), pairs.second[order].astype(np.int32)
        graph = scipy.sparse.coo_array(
            (np.arange(1.0, pairs.known + 1), ends), shape=(pairs.size, pairs.size)
        )
        order = np.delete(order, scipy.sparse.csgraph.minimum_spanning_tree(graph).data.astype(np.int64) - 1)
    return order


def _predicted(problem: Problem, lists: list[Listed], run: Run, fold: Fold) -> Floats:
    """Fit a map without a fold's pairs, and return their distances and disparities on it, as two rows."""
    held = list(map(Listed.taking, lists, fold))
    kept = [
        pairs.taking(np.delete(np.arange(pairs.known), own)) for pairs, own in zip(lists, fold, strict=True)
    ]
    problem, pairs = with_lists(problem, kept), lists[0]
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
        values[fold[0]] = distances_on(held[0], refit(replace(problem, options=search), run).coordinates)
        problem = with_pairs(problem, replace(pairs, values=values))
    task, coordinates, _ = refit(problem, run)
    if isinstance(views := task.scored, Views):
        return np.hstack(list(map(_expected, held, views.objective.models, coordinates @ views.weights)))
    return _expected(held[0], task.model, coordinates)


def _expected(held: Listed, model: Model | None, coordinates: Floats) -> Floats:
    distances, disparities = distances_on(held, coordinates), held.values
    if model and model.transformed:
        disparities = np.clip(
            distances, *model.transformed.disparity_range(model.curve(coordinates), held.values)
        )
    return np.array([distances, disparities]) / held.length


def _weights(pairs: Listed, options: Options) -> Floats:
    if not options.weighting:
        return pairs.weigh(np.ones(pairs.known))
    # Objects at distance zero share a position, and their pair has no finite weight.
    return pairs.weigh(np.where(pairs.scaled > 1e-12, weights_by(options.weighting, pairs.scaled), 0))


def _score(predicted: Floats, weights: Floats) -> tuple[float, float]:
    """Return stress-1 and its standard error, from rows of distances and disparities."""
    distances, disparities = predicted * np.sqrt(weights)
    if not (distances.any() and disparities.any()):
        return float(distances.any() or disparities.any()), 0.0
    errors = (distances - disparities * (distances @ disparities) / (disparities @ disparities)) ** 2
    stress = math.sqrt(errors.sum() / (distances @ distances))
    return stress, stress and stress * float(errors.std() / errors.mean()) / (2 * math.sqrt(len(errors)))

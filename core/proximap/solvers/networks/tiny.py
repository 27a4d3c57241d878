"""Many tiny components of one size, mapped together as one list of pairs that has none between them."""

import math

import numpy as np

from proximap.arrays import Floats
from proximap.kernels.lanes import MAPS
from proximap.objectives.model import Model
from proximap.objectives.weighting import POWERS
from proximap.options import Options
from proximap.pairs.listed import Listed
from proximap.pairs.split import pairs_within
from proximap.runtime.layout import by_axis, by_object
from proximap.runtime.run import Run
from proximap.solvers.descent import descend
from proximap.solvers.lbfgs import NEGLIGIBLE_STRESS, Goal
from proximap.solvers.minima import Minima
from proximap.solvers.outcome import Outcome
from proximap.solvers.search.batch import FRESH, Batch
from proximap.solvers.search.loop import explore
from proximap.solvers.search.recipes import recipe_for
from proximap.solvers.search.state import ROUGH, Effort, Random, Recipe, Search

RANKING_STEPS = 10
SHORTEST = 1e-6  # Of a component's longest path. A shorter one weighs as this does.


def maps_of(paths: Floats, initial: Floats | None, options: Options, run: Run) -> tuple[Floats, Outcome]:
    """Return the maps of a stack of matrices, as (components, nodes, axes), and how the descent ended."""
    lengths = paths.max(axis=(1, 2), keepdims=True)
    lengths[lengths == 0] = 1
    paths = paths / lengths
    maps, ended = _classical(paths, options.dimensions), Outcome(np.empty(0), 0.0, stop_reason="exact")
    if initial is not None:
        maps = (initial - initial.mean(axis=1, keepdims=True)) / lengths
    if options.method != "classical":
        pairs = _weighted(paths, options)
        unfit = _stresses(pairs, maps) > NEGLIGIBLE_STRESS**2 * pairs.norm / len(paths)
        if unfit.any():
            pairs = _weighted(paths[unfit], options)
            maps[unfit], ended = _minimised(pairs, maps[unfit], initial is None, options, run)
    if options.weighting:  # Nodes at no distance share a position.
        maps = np.take_along_axis(maps, (paths == 0).argmax(axis=2)[:, :, None], axis=1)
    return maps * lengths, ended


def _classical(paths: Floats, dimensions: int) -> Floats:
    gram = -0.5 * paths**2
    gram -= gram.mean(axis=1, keepdims=True)
    gram -= gram.mean(axis=2, keepdims=True)
    values, vectors = (each[..., ::-1][..., :dimensions] for each in np.linalg.eigh(gram))
    maps = vectors * np.sqrt(np.where(values > 1e-13 * values[:, :1], values, 0))[:, None]
    return np.pad(maps, ((0, 0), (0, 0), (0, dimensions - maps.shape[2])))


def _weighted(paths: Floats, options: Options) -> Listed:
    pairs = pairs_within(paths)
    shortest = paths.min(axis=(1, 2), where=paths > SHORTEST, initial=1)[:, None]
    values = np.maximum(pairs.values.reshape(len(paths), -1), shortest)
    weights = ((shortest / values) ** POWERS.get(options.weighting, 0)).ravel()
    return Listed(pairs.size, pairs.first, pairs.second, pairs.values, weights, length=1.0, weight=1.0)


def _stresses(pairs: Listed, maps: Floats) -> Floats:
    flat = maps.reshape(pairs.size, -1)
    errors = np.linalg.norm(flat[pairs.first] - flat[pairs.second], axis=1) - pairs.values
    return np.asarray(pairs.weigh(errors**2).reshape(len(maps), -1).sum(axis=1))


def _minimised(
    pairs: Listed, first: Floats, searches: bool, options: Options, run: Run
) -> tuple[Floats, Outcome]:
    """Search all components' maps together, and return them with the outcome.

    Each component keeps the best of its own starts.
    """

    def each_at_its_best(search: Search, minima: Minima, turn: int, random: Random) -> list[Outcome]:
        lanes = (
            search.shared(Batch)
            .fresh(FRESH, random)[0][: pairs.size]
            .transpose(2, 0, 1)
            .reshape(-1, *first.shape)
        )
        maps = np.concatenate(
            [by_object(minima.distinct(1)[0].points, pairs.size).reshape(1, *first.shape), lanes]
        )
        best = maps[np.argmin([_stresses(pairs, each) for each in maps], axis=0), np.arange(len(first))]
        return [search.descend(Outcome(by_axis(best.reshape(pairs.size, -1))), ROUGH, "annealing")]

    def shaken(search: Search, random: Random) -> list[Outcome]:
        start = first + 1e-6 * random.standard_normal(first.shape)  # So that twins part along all axes.
        return [
            search.descend(Outcome(by_axis(start.reshape(pairs.size, -1))), ROUGH, "start", RANKING_STEPS)
        ]

    rounds = searches * math.ceil((options.starts or 1) / MAPS)
    recipe = Recipe((), (shaken,), (each_at_its_best,), Effort(patience=(rounds, rounds), rounds=rounds))
    best = explore(Search(Model(pairs), options.resolved(starts=None), run, recipe_for), recipe).best()
    descend(pairs, best, Goal(options.tolerance or 0.0, options.max_iterations or 0), run)
    return by_object(best.points, pairs.size).reshape(first.shape), best

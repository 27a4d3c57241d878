"""Many tiny components of one size, mapped together as one list of pairs that has none between them."""

import numpy as np

from proximap.arrays import Floats
from proximap.kernels.annealing import anneal_edges
from proximap.objectives.weighting import POWERS
from proximap.options import Options
from proximap.pairs.listed import Listed
from proximap.pairs.split import pairs_within
from proximap.runtime.layout import by_axis, by_object
from proximap.runtime.run import Run
from proximap.solvers import moves
from proximap.solvers.auto.searcher import ROUGH
from proximap.solvers.moves import NEGLIGIBLE_STRESS
from proximap.solvers.outcome import Outcome
from proximap.solvers.starts import generator

STARTS, SWEEPS, RANKING_STEPS = 6, 30, 10
SHORTEST = 1e-6  # Of a component's longest path. A shorter one weighs as this does.


def maps_of(paths: Floats, initial: Floats | None, options: Options, run: Run) -> tuple[Floats, Outcome]:
    """A map for each of a stack of matrices, as (components, nodes, axes); and how the descent ended."""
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
    pairs: Listed, first: Floats, search: bool, options: Options, run: Run
) -> tuple[Floats, Outcome]:
    """Each component keeps the best of its own starts."""

    def descended(points: Floats, tolerance: float, limit: int) -> tuple[Floats, Outcome]:
        outcome = moves.descend(pairs, Outcome(points), run, tolerance, limit, ("start", "descent"))
        return by_object(outcome.points, pairs.size).reshape(first.shape), outcome

    def attempt(index: int) -> Floats:
        random = generator(options.seed, index)
        noise = random.standard_normal(first.shape)
        is_first = not index and (options.init == "classical" or not search)
        points = by_axis((first + 1e-6 * noise if is_first else 0.3 * noise).reshape(pairs.size, -1))
        if not is_first:
            work = pairs.work(points)
            for rate in np.geomspace(1 / work.fit.weights.min(), 0.05, SWEEPS):
                anneal_edges(work, points, rate, int(random.integers(2**62)))
        return descended(points, ROUGH, RANKING_STEPS)[0]

    best, lowest = first.copy(), np.full(len(first), np.inf)
    count = (options.starts or STARTS) if search else 1
    for begin in range(0, count, STARTS):
        if begin and run.out_of_time():
            break
        for maps in run.map(attempt, range(begin, 1 if run.out_of_time() else min(begin + STARTS, count))):
            better = (stresses := _stresses(pairs, maps)) < lowest
            best[better], lowest[better] = maps[better], stresses[better]
    return descended(
        by_axis(best.reshape(pairs.size, -1)), options.tolerance or 0.0, options.max_iterations or 0
    )

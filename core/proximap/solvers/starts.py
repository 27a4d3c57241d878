"""Initial maps for the iterative solvers: random, classical or the caller's."""

import math
from dataclasses import replace

import numpy as np
import scipy

from proximap.arrays import Floats, Integers, Reals
from proximap.orientation import centred
from proximap.pairs.base import PairSet
from proximap.pairs.dense import Dense
from proximap.pairs.graph import thinned
from proximap.pairs.listed import as_dense
from proximap.pairs.network import Network
from proximap.runtime.layout import by_axis
from proximap.runtime.run import Run
from proximap.solvers.eigen import TOLERANCE
from proximap.solvers.gram import Gram, coordinates_of
from proximap.solvers.placement import gower

PIVOTS = 64
ABSURD = 100  # A start, or one of its rows, that is so many times too large is taken for a mistake.
SLACK = 10  # `auto` resizes the caller's map if it is so many times too large or small.
PATH_PAIRS = 32  # Shortest paths use about so many pairs of each object; more gain little and cost much.


def generator(seed: int, *stream: int) -> np.random.Generator:
    """Return a separate random generator for each start or phase, whichever thread runs it."""
    return np.random.default_rng([seed, *stream])


def random_start(pairs: PairSet, dimensions: int, random: np.random.Generator) -> Floats:
    """Draw normal coordinates, as far apart as the dissimilarities are on average."""
    deviation = pairs.spread / math.sqrt(2 * dimensions)
    return random.standard_normal((pairs.size, dimensions)) * deviation


def given_start(initial: Floats, pairs: PairSet, slack: float, run: Run) -> Floats:
    """Centre the caller's map. If its known pairs are `slack` times too long or short, it is resized."""
    initial = initial - np.median(initial, axis=0)
    if not (radii := np.abs(initial).max(axis=1)).any():
        return initial
    # A few absurd rows are drawn in. Resized along with them, the others would fall on one dot.
    bound = ABSURD * max(float(np.median(radii[radii > 0])), 1)
    moved = centred(initial * (bound / np.maximum(radii, bound))[:, None])
    unit = moved / (extent := np.abs(moved).max())
    first, second, values, _ = pairs.sample(by_axis(unit), 1000, run)
    found = np.linalg.norm(unit[first] - unit[second])
    wanted = np.linalg.norm(values * np.float64(pairs.unit))
    if not (found and wanted) or wanted / slack < found * extent < wanted * slack:
        return moved
    return np.asarray(unit * (wanted / found))


def classical_start(
    pairs: PairSet, dimensions: int, run: Run, tolerance: float = TOLERANCE, seed: int = 0
) -> Floats:
    """Return the classical map; where pairs are missing, that of the shortest paths to some pivots."""
    if not pairs.missing:
        return Gram(as_dense(pairs), run, seed=seed).principal_axes(dimensions, tolerance)[0]
    pivots, paths = pivot_paths(pairs, dimensions, run)
    gram = Gram(among(pivots, paths), run)
    coordinates = coordinates_of(*gram.leading(dimensions)[:2], dimensions)
    return gower(paths.T**2, coordinates, gram.diagonal(), None)


def pivot_paths(pairs: PairSet, dimensions: int, run: Run) -> tuple[Integers, Floats]:
    """Choose some objects, and find the shortest path's length from each to every object, in map units."""
    count = min(pairs.size, PIVOTS + dimensions)
    pivots = np.sort(generator(0).choice(pairs.size, count, replace=False))
    paths = paths_from(pivots, pairs, run)
    return pivots, np.minimum(paths, paths.max(where=np.isfinite(paths), initial=0))


def paths_from(pivots: Integers, pairs: PairSet, run: Run) -> Floats:
    """Find the shortest paths from some objects, in map units; inf for none. A known pair keeps its value."""
    kept = thinned(pairs, PATH_PAIRS, run, whole=pivots)
    # Interval disparities can be negative, and Dijkstra's algorithm would then never end.
    graph = Network.of(replace(kept, values=np.maximum(kept.values, 0))).links
    paths = np.empty((len(pivots), pairs.size))
    for row, pivot in enumerate(pivots):
        run.report()
        paths[row] = scipy.sparse.csgraph.dijkstra(graph, indices=pivot)
        known = slice(*graph.indptr[pivot : pivot + 2])
        paths[row, graph.indices[known]] = graph.data[known]
    return paths


def among(pivots: Integers, paths: Floats) -> Dense:
    """Return the matrix of the paths among the pivots."""
    square = np.ascontiguousarray((paths[:, pivots] + paths[:, pivots].T) / 2)
    return Dense(square, None, 1.0, len(pivots), len(pivots) * (len(pivots) - 1) // 2, 1.0)


def jittered(coordinates: Floats, pairs: PairSet, seed: int) -> Reals:
    """Return a start in the kernels' layout, with coincident points shaken apart by a rounding error.

    They would otherwise separate along one axis only.
    """
    order = np.lexsort(coordinates.T)
    repeats = order[1:][(coordinates[order[1:]] == coordinates[order[:-1]]).all(axis=1)]
    points = by_axis(coordinates, pairs.dtype)
    shake = 50 * np.finfo(pairs.dtype).eps * (np.abs(coordinates).max() or pairs.spread)
    if len(repeats):
        points[:, repeats] += shake * generator(seed).standard_normal((len(points), len(repeats)))
    return points

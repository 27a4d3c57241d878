"""First maps."""

import math
from dataclasses import replace

import numpy as np
import scipy

from proximap.arrays import Floats, Integers, Reals
from proximap.pairs.base import PairSet
from proximap.pairs.dense import Dense
from proximap.pairs.graph import thinned
from proximap.pairs.listed import as_dense
from proximap.pairs.network import Network
from proximap.runtime.layout import by_axis
from proximap.runtime.run import Run
from proximap.solvers.eigen import TOLERANCE, from_dense
from proximap.solvers.gram import Gram, coordinates_of
from proximap.solvers.orientation import centred
from proximap.solvers.placement import gower

PIVOTS = 64
KRYLOV_BLOCKS = 7
ABSURD = 100  # A start, or one of its rows, that is so many times too large is taken for a mistake.
PATH_PAIRS = 32  # Shortest paths use about so many pairs of each object; more gain little and cost much.


def generator(seed: int, *stream: int) -> np.random.Generator:
    """Random numbers of their own for each start or phase, whichever thread runs it."""
    return np.random.default_rng([seed, *stream])


def random_start(pairs: PairSet, dimensions: int, random: np.random.Generator, *count: int) -> Floats:
    """Normal coordinates, as far apart as the dissimilarities are on average; or a stack of `count` such."""
    deviation = pairs.spread / math.sqrt(2 * dimensions)
    return random.standard_normal((*count, pairs.size, dimensions)) * deviation


def given_start(initial: Floats, pairs: PairSet, slack: float, run: Run) -> Floats:
    """The caller's map, centred. If its known pairs are `slack` times too long or short, it is resized."""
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


def classical_start(pairs: PairSet, dimensions: int, run: Run, tolerance: float = TOLERANCE) -> Floats:
    """The classical map; where pairs are missing, that of the shortest paths to some pivots."""
    if not pairs.missing:
        return Gram(as_dense(pairs), run).principal_axes(dimensions, tolerance)[0]
    pivots, paths = pivot_paths(pairs, dimensions, run)
    gram = Gram(among(pivots, paths), run)
    coordinates = coordinates_of(*gram.leading(dimensions)[:2], dimensions)
    return gower(paths.T**2, coordinates, gram.diagonal(), None)


def quick_classical_start(pairs: Dense, dimensions: int) -> Floats:
    """About the classical map of a small, complete matrix, from a Krylov space of a fixed size.

    Lanczos' tests of convergence would take several times as long as these products.
    """
    squares = np.square(pairs.values[: pairs.size, : pairs.size])
    np.fill_diagonal(squares, 0)
    blocks = [generator(0).standard_normal((dimensions + 2, pairs.size), squares.dtype)]
    for _ in range(KRYLOV_BLOCKS):
        block = blocks[-1]
        block -= block.sum(axis=1, keepdims=True) / pairs.size
        blocks.append(block @ squares / (np.abs(block).max() or 1))
    basis = centred(np.linalg.qr(np.vstack(blocks[:-1]).T)[0])
    values, mixes, *_ = from_dense(basis.T @ squares @ basis / -2, dimensions)
    return coordinates_of(values * pairs.unit**2, mixes @ basis.T, dimensions)


def pivot_paths(pairs: PairSet, dimensions: int, run: Run) -> tuple[Integers, Floats]:
    """Some objects, and the length of the shortest path from each to every object, in map units."""
    count = min(pairs.size, PIVOTS + dimensions)
    pivots = np.sort(generator(0).choice(pairs.size, count, replace=False))
    paths = paths_from(pivots, pairs, run)
    return pivots, np.minimum(paths, paths.max(where=np.isfinite(paths), initial=0))


def paths_from(pivots: Integers, pairs: PairSet, run: Run) -> Floats:
    """In map units, and infinite where there is no path. A known pair keeps its own value."""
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
    """The pivots' own pairs."""
    square = np.ascontiguousarray((paths[:, pivots] + paths[:, pivots].T) / 2)
    return Dense(square, None, 1.0, len(pivots), len(pivots) * (len(pivots) - 1) // 2, 1.0)


def jittered(coordinates: Floats, pairs: PairSet, seed: int) -> Reals:
    """A start as the kernels take it. Coincident points are moved apart, or would part along one axis."""
    order = np.lexsort(coordinates.T)
    repeats = order[1:][(coordinates[order[1:]] == coordinates[order[:-1]]).all(axis=1)]
    points = by_axis(coordinates, pairs.dtype)
    shake = 50 * np.finfo(pairs.dtype).eps * (np.abs(coordinates).max() or pairs.spread)
    if len(repeats):
        points[:, repeats] += shake * generator(seed).standard_normal((len(points), len(repeats)))
    return points

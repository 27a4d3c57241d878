"""How far a map is from keeping each object's neighbours: the divergence of t-SNE, by its forces."""

from typing import NamedTuple

import numpy as np
import scipy

from proximap.arrays import Floats, Integers, Reals
from proximap.kernels.neighbours import CENTRE, LEAF, Affinities, Tree, fill_tree, sum_forces
from proximap.pairs.nearest import Nearest
from proximap.runtime.run import Run, blocks

CANDIDATES = 3  # Times the number of neighbours to keep. Objects further down have next to no affinity.
LEAVES_PER_CALL = 64
HALVINGS = 20  # Of the range of a Gaussian's width.


class Forces(NamedTuple):
    """The divergence's gradient is four times `attraction` less `repulsion`. Rows are axes."""

    attraction: Reals
    repulsion: Reals
    stiffness: Reals  # How fast each object's attraction grows as it moves.


def gaussian_shares(distances: Floats, perplexity: float) -> Reals:
    """Return t-SNE's affinities: for each row, Gaussian weights that sum to 1 and have this `perplexity`.

    An infinite distance is no partner.
    """
    is_known = np.isfinite(distances)
    nearest = distances.min(axis=1, keepdims=True, where=is_known, initial=np.finfo(float).max)
    gaps = np.where(is_known, distances, nearest)
    largest = gaps.max(axis=1, keepdims=True)
    squares = (gaps - nearest) / (largest - nearest + 1e-300) * (gaps / 2 + nearest / 2) / (largest + 1e-300)
    squares, exponents = squares.astype(np.float32), np.full((len(squares), 1), 7, np.float32)
    for halving in range(HALVINGS):
        energies = np.minimum(squares * np.exp(exponents), 60)
        shares = np.exp(-energies) * is_known
        totals = np.maximum(shares.sum(axis=1, keepdims=True), 1)
        entropies = np.log(totals) + np.vecdot(shares, energies)[:, None] / totals
        exponents += np.where(entropies > np.log(perplexity), np.float32(6), np.float32(-6)) / 2**halving
    return np.asarray(shares / totals)


def affinities_of(nearest: Nearest, perplexity: float, run: Run) -> Affinities:
    """Return t-SNE's symmetric affinities p: the mean of each pair's two conditional ones, summing to 1."""
    size, count = nearest.partners.shape
    parts = run.map(
        lambda rows: gaussian_shares(nearest.distances[slice(*rows)], perplexity), blocks(size, count, 5e4)
    )
    rows = scipy.sparse.csr_array(
        (np.concatenate(parts).ravel(), nearest.partners.ravel(), np.arange(size + 1) * count), (size, size)
    )
    both = (rows + rows.T).tocsr()
    values = both.data / np.float32(both.data.sum(dtype=np.float64) or 1)
    return Affinities(both.indptr.astype(np.int64), both.indices.astype(np.uint32), values)


def tree_of(points: Reals) -> Tree:
    """Build the Barnes-Hut tree, halving the objects along their widest axis until each part fits a leaf."""
    axes, size = points.shape
    depth = max(-(-size // LEAF) - 1, 0).bit_length()
    filled = -(-size >> depth)
    numbers: Integers = np.arange(filled << depth)  # Those from `size` on are spares, spread among the rest.
    objects = np.where(numbers < size, numbers, numbers * 7919 % size)
    for level in range(depth):
        parts = numbers.reshape(2**level, -1)
        places = points.take(objects.take(parts), axis=1)
        keys = places[np.ptp(places, axis=2).argmax(axis=0), np.arange(len(parts))]
        numbers = np.take_along_axis(parts, keys.argpartition(parts.shape[1] // 2, axis=1), axis=1)
    slots, masses = np.zeros((2**depth, LEAF), np.int64), np.zeros((2**depth, LEAF), np.float32)
    numbers = numbers.reshape(-1, filled)
    slots[:, :filled], masses[:, :filled] = objects[numbers], numbers < size
    places, repulsion = np.empty((2, axes, slots.size), np.float32)
    return Tree(
        slots.ravel(), masses.ravel(), places, np.empty((2 << depth, CENTRE + axes), np.float32), repulsion
    )


def forces_on(points: Reals, affinities: Affinities, tree: Tree, run: Run) -> Forces:
    """Return the forces on a float32 map with a row for each axis. The tree may be that of a similar map."""
    (axes, size), leaves = points.shape, len(tree.nodes) // 2
    sums = np.empty((2 * axes + 1, size), np.float32)
    fill_tree(tree, points)
    nearness = run.map(
        lambda part: sum_forces(tree, affinities, points, *part, sums),
        blocks(leaves, 1, max(LEAVES_PER_CALL, leaves / 16)),
    )
    return Forces(sums[:axes], sums[axes + 1 :] / max(sum(nearness) - size, 1e-3), sums[axes])

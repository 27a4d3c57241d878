"""The known pairs as a graph."""

from collections.abc import Iterable
from itertools import chain

import numpy as np
import scipy

from proximap.arrays import Floats, Integers
from proximap.kernels.visits import Neighbours
from proximap.pairs.base import Edges, PairSet
from proximap.pairs.listed import Listed, pair_keys
from proximap.runtime.run import Run

FOLDS_UP_TO = 6  # Dimensions. In more, maps have room to unfold by themselves.
PARTNERS = 24  # So many pairs of each object, if chosen at random, hold a map's shape.


def components(size: int, links: Iterable[tuple[Integers, Integers]]) -> Integers:
    """Return each object's connected component, numbered from 0.

    Blocks of links are read only until all objects are connected.
    """
    groups = np.arange(size)
    for first, second in links:
        count = groups.max() + 1
        graph = scipy.sparse.coo_array(
            (np.ones(len(first), bool), (groups[first], groups[second])), shape=(count, count)
        )
        groups = scipy.sparse.csgraph.connected_components(graph, directed=False)[1][groups].astype(np.int64)
        if not groups.any():
            break
    return groups


def groups_of(pairs: PairSet, joined: Integers | None = None) -> Integers:
    """Return each object's connected component under the known pairs.

    The objects `joined` count as linked.
    """
    if pairs.has_short_paths:
        return np.zeros(pairs.size, np.int64)
    links = [] if joined is None else [(joined[:-1], joined[1:])]
    return components(pairs.size, chain(links, (block[:2] for block in pairs.edges())))


def may_fold(pairs: PairSet, dimensions: int) -> bool:
    """Return whether the pairs are so local or so few that the map can fold over itself at little stress.

    That holds if more than the odd object lacks half its pairs, and the known pairs are only near ones or
    few. Many pairs chosen at random prevent folds.
    """
    if not pairs.missing or dimensions > FOLDS_UP_TO:
        return False
    if np.count_nonzero(pairs.degrees < pairs.size / 2) <= max(pairs.size / 50, 1):
        return False
    density = pairs.known / (pairs.known + pairs.missing)
    return density * pairs.size <= PARTNERS or pairs.clustering > density + 0.15


def entries_of(neighbours: Neighbours, objects: Integers) -> Integers:
    """Return the indices of these objects' pairs in the arrays of `neighbours`, object by object."""
    counts = neighbours.counts[objects]
    shifts = neighbours.starts[objects] - np.cumsum(counts) + counts
    return np.asarray(shifts.repeat(counts) + np.arange(counts.sum()))


def scatters_of(positions: Floats, counts: Integers) -> tuple[Floats, Floats, Floats]:
    """Return the centres, the centred rows and the scatter matrices of consecutive runs of `counts` rows."""
    starts = np.cumsum(counts) - counts
    centres = np.add.reduceat(positions, starts) / counts[:, None]
    offsets = positions - centres.repeat(counts, axis=0)
    return centres, offsets, np.add.reduceat(offsets[:, :, None] * offsets[:, None], starts)


def thinned(pairs: PairSet, partners: int, run: Run, whole: Integers | None = None) -> Listed:
    """Return a random subset of the pairs that leaves each object about `partners` or more.

    The objects `whole` keep all their pairs.
    """
    probabilities, random, kept = partners / np.maximum(pairs.degrees, 1), np.random.default_rng(0), []
    if whole is not None:
        probabilities[whole] = 1
    for block in pairs.edges():
        run.report()
        keep = random.random(len(block.values)) < np.maximum(
            probabilities[block.first], probabilities[block.second]
        )
        kept.append([part[keep] for part in block if part is not None])
    first, second, values, *weights = map(np.concatenate, zip(*kept, strict=True))
    return Listed(
        pairs.size,
        first.astype(np.uint32),
        second.astype(np.uint32),
        values.astype(np.float64) * pairs.unit,
        weights[0].astype(np.float64) if weights else None,
        length=1.0,
        weight=1.0,
    )


def second_neighbours(pairs: Listed, most: int) -> Edges:
    """Return the unknown pairs that have a partner in common, each with its shortest such path in map units.

    Only `most` pairs of the common partner are combined, so that a hub does not make millions.
    """
    around = pairs.neighbours()
    counts = np.minimum(around.counts, most)
    middles, offsets = np.nonzero(np.arange(most) < counts[:, None])
    strides = around.counts[middles] / counts[middles]
    entries = around.starts[middles] + (offsets * strides).astype(np.int64)
    # Each of these entries goes with those before it in its object's list.
    later = np.arange(len(entries)).repeat(offsets)
    earlier = later - 1 - (np.arange(len(later)) - (np.cumsum(offsets) - offsets)[later])
    ends, lengths = around.partners[entries], around.values[entries]
    keys = np.concatenate(
        [pair_keys(pairs.first, pairs.second, pairs.size), pair_keys(ends[later], ends[earlier], pairs.size)]
    )
    paths = np.concatenate([np.full(pairs.known, -1.0), lengths[later] + lengths[earlier]])
    keys, shortest = least_by_key(keys, paths)
    unknown = shortest >= 0
    return Edges(*np.divmod(keys[unknown], pairs.size), shortest[unknown], None)


def least_by_key(keys: Integers, values: Floats) -> tuple[Integers, Floats]:
    """Return the distinct keys in rising order, and the smallest value of each."""
    order = np.argsort(keys)
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    return keys[order[starts]], np.minimum.reduceat(values[order], starts)

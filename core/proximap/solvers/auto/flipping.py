"""Undoing one fold: cut the graph where stress is high, and mirror one side."""

import numpy as np
import scipy

from proximap.arrays import Floats
from proximap.pairs.graph import scatters_of
from proximap.pairs.listed import Listed
from proximap.runtime.layout import by_axis, by_object
from proximap.runtime.run import Run

WALK = 3  # The sides of the cut grow from two objects, each so many pairs away from the chosen one.


def flipped(pairs: Listed, points: Floats, random: np.random.Generator, run: Run) -> Floats:
    """One random try. The mirror is the line or plane that best fits the objects along the cut."""
    coordinates, around = by_object(points, pairs.size), pairs.neighbours()
    worst = np.square(pairs.measure(by_axis(coordinates), run).shares / pairs.norm) + 1e-300
    ends = np.repeat(random.choice(pairs.size, p=worst / worst.sum()), 2)
    for _ in range(WALK):
        ends = around.partners[around.starts[ends] + random.integers(around.counts[ends])]
    rows = np.append(around.starts, len(around.values))
    graph = scipy.sparse.csr_array((around.values, around.partners, rows), shape=(pairs.size, pairs.size))
    side = np.less(*scipy.sparse.csgraph.dijkstra(graph, indices=ends))
    cut = side[pairs.first] != side[pairs.second]
    if len(hinge := np.concatenate([pairs.first[cut], pairs.second[cut]])):
        centre, _, scatter = scatters_of(coordinates[hinge], np.array([len(hinge)]))
        normal = np.linalg.eigh(scatter[0])[1][:, 0]
        coordinates[side] -= 2 * np.outer((coordinates[side] - centre) @ normal, normal)
    return by_axis(coordinates)

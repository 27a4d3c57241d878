"""Summing up a matrix by clusters of its objects."""

import numpy as np

from proximap.arrays import Floats, Integers, Reals
from proximap.kernels.compiler import kernel
from proximap.kernels.forces import read
from proximap.kernels.lanes import load, store, where_known, width
from proximap.kernels.matrix import Matrix, row_of


@kernel
def seed_clusters(matrix: Matrix, chances: Floats, gaps: Reals, labels: Integers) -> int:
    """k-means++ seeding, with one of `chances` for each seed. Returns how many clusters there are.

    Each object gets the label of its nearest seed, so outliers and sets of duplicates get their own.
    """
    gaps.fill(2)  # More than any squared dissimilarity.
    left = 2.0 * len(gaps)
    for cluster, chance in enumerate(chances):
        seed, passed = 0, np.float64(gaps[0])
        while passed <= chance * left and seed < len(gaps) - 1:
            seed += 1
            passed += gaps[seed]
        row, left = matrix.values[seed], 0.0
        gaps[seed], labels[seed] = 0, cluster
        for i in range(len(gaps)):
            nearer = row[i] * row[i] < gaps[i]
            gaps[i], labels[i] = (row[i] * row[i], cluster) if nearer else (gaps[i], labels[i])
            left += gaps[i]
        if not left:
            return cluster + 1
    return len(chances)


@kernel
def sum_clusters(matrix: Matrix, labels: Integers, room: Reals, out: Floats) -> None:
    """Σw and Σw·δ between each two clusters. `room` takes them between each cluster and each object."""
    masses, moments = room[0], room[1]
    for i in range(matrix.size):
        row = row_of(matrix, i, matrix.size, i, True)
        for offset in range(0, matrix.size, width(masses)):
            wanted, weight = read(row, offset)
            at = labels[i] * masses.shape[1] + offset
            store(masses, at, load(masses, at) + weight)
            store(moments, at, load(moments, at) + where_known(wanted, weight * wanted))
    for cluster in range(len(masses)):
        for j in range(matrix.size):
            out[0, cluster, np.uint64(labels[j])] += masses[cluster, j]
            out[1, cluster, np.uint64(labels[j])] += moments[cluster, j]

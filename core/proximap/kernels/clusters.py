"""Clustering the objects of a matrix, and summing its pairs by cluster."""

import numpy as np

from proximap.arrays import Floats, Integers, Reals
from proximap.kernels.compiler import kernel
from proximap.kernels.forces import read
from proximap.kernels.lanes import load, store, where_known, width
from proximap.kernels.matrix import Matrix, row_of


@kernel
def seed_clusters(matrix: Matrix, uniforms: Floats, gaps: Reals, labels: Integers) -> int:
    """Cluster the objects by k-means++ seeding, and return the number of clusters.

    Each seed uses one of the random numbers in `uniforms`.

    Each object gets the label of its nearest seed, so outliers and sets of duplicates get their own.
    """
    gaps.fill(2)  # More than any squared dissimilarity.
    left = 2.0 * len(gaps)
    for cluster, uniform in enumerate(uniforms):
        seed, passed = 0, np.float64(gaps[0])
        while passed <= uniform * left and seed < len(gaps) - 1:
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
    return len(uniforms)


@kernel
def sum_clusters(matrix: Matrix, labels: Integers, by_object: Reals, out: Floats) -> None:
    """Add Σw and Σw·δ between each two clusters to `out`.

    `by_object` gets the same sums between each cluster and each object.
    """
    weight_sums, moments = by_object[0], by_object[1]
    for i in range(matrix.size):
        row = row_of(matrix, i, matrix.size, i, True)
        for offset in range(0, matrix.size, width(weight_sums)):
            wanted, weight = read(row, offset)
            at = labels[i] * weight_sums.shape[1] + offset
            store(weight_sums, at, load(weight_sums, at) + weight)
            store(moments, at, load(moments, at) + where_known(wanted, weight * wanted))
    for cluster in range(len(weight_sums)):
        for j in range(matrix.size):
            out[0, cluster, np.uint64(labels[j])] += weight_sums[cluster, j]
            out[1, cluster, np.uint64(labels[j])] += moments[cluster, j]

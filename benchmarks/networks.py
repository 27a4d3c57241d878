"""Connected graphs of several kinds, each as an array with the two ends of an edge in a row."""

from importlib.resources import files

import numpy as np
from scipy.io import loadmat
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import Delaunay


def grid(size, random):
    width = round(np.sqrt(size * random.uniform(1, 3)))
    nodes = np.arange(size // width * width).reshape(-1, width)
    return np.concatenate([np.stack([a[:, :-1], a[:, 1:]], -1).reshape(-1, 2) for a in (nodes, nodes.T)])


def tree(size, random):
    """Each node hangs from a random earlier one."""
    nodes = np.arange(1, size)
    return np.column_stack([nodes, random.integers(nodes)])


def binary_tree(size, _):
    nodes = np.arange(1, size)
    return np.column_stack([nodes, (nodes - 1) // 2])


def mesh(size, random):
    """The triangles between random points of a square that has a round hole."""
    points = random.uniform(-1, 1, (2 * size, 2))
    points = points[np.linalg.norm(points - 0.2, axis=1) > 0.45][:size]
    edges = Delaunay(points).simplices[:, [[0, 1], [1, 2], [2, 0]]].reshape(-1, 2)
    return edges[np.linalg.norm(points[edges[:, 0]] - points[edges[:, 1]], axis=1) < 6 / np.sqrt(size)]


def small_world(size, random):
    """Watts and Strogatz: a ring with three neighbours on each side, and 3% of the edges rewired."""
    first = np.arange(size).repeat(3)
    second = (first + np.tile([1, 2, 3], size)) % size
    rewired = random.random(len(first)) < 0.03
    second[rewired] = random.integers(size, size=rewired.sum())
    return np.column_stack([first, second])


def scale_free(size, random):
    """Barabási and Albert: each node links to two earlier ones, chosen by their degree."""
    ends = [0, 1]
    for node, draws in enumerate(random.random((size - 2, 2)).tolist(), 2):
        ends += [end for draw in draws for end in (node, ends[int(draw * len(ends))])]
    return np.reshape(ends, (-1, 2))


KINDS = {
    "Grid": grid,
    "Tree": tree,
    "Binary tree": binary_tree,
    "Mesh": mesh,
    "Small world": small_world,
    "Scale-free": scale_free,
}


def generated(kind, size, seed):
    return tidied(KINDS[kind](size, np.random.default_rng(seed)))


def real():
    """The roads of Minnesota and a mesh around an airfoil, which come with PyGSP."""
    folder = files("pygsp") / "data" / "pointclouds"
    airfoil = loadmat(folder / "airfoil.mat")
    yield "Minnesota's roads", tidied(np.column_stack(loadmat(folder / "minnesota.mat")["A"].nonzero()))
    yield "Airfoil", tidied(np.column_stack([airfoil["i_inds"], airfoil["j_inds"]]).astype(int) - 1)


def tidied(edges):
    """The largest component, numbered from 0, with no loop and each edge once."""
    edges = np.unique(np.sort(edges[edges[:, 0] != edges[:, 1]], axis=1), axis=0)
    groups = connected_components(as_matrix(edges), directed=False)[1]
    kept = edges[groups[edges[:, 0]] == np.bincount(groups).argmax()]
    return np.unique(kept, return_inverse=True)[1].reshape(-1, 2)


def as_matrix(edges, lengths=1.0):
    ends = edges.T.astype(np.int32)
    return coo_array((np.broadcast_to(lengths, len(edges)), tuple(ends)), (edges.max() + 1,) * 2).tocsr()

"""Seeded scenes in which only near pairs are measured, and tables of counts with many ties."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from proximap import Pairs


def boxes(*corners):
    """The union of boxes, each given by its lowest and its highest corner."""
    low, high = np.transpose(corners, (1, 0, 2))
    return lambda points: ((points[:, None] >= low) & (points[:, None] <= high)).all(axis=2).any(axis=1)


def radius(points):
    return np.linalg.norm(points - 0.5, axis=1)


def spiral(points):
    turn = np.arctan2(*(points - 0.5).T) / (2 * np.pi)
    return ((radius(points) / 0.26 - turn) % 1 < 0.5) & (radius(points) < 0.5)


def tunnel(points):
    """A tube that winds one and a half times around the vertical."""
    angle = 3 * np.pi * points[:, 2]
    return radius(points[:, :2] - 0.32 * np.column_stack([np.cos(angle), np.sin(angle)])) < 0.17


# Each tells which points of the unit square or cube belong to it.
FLOORS = {
    "hall": boxes([(0, 0), (1, 0.6)]),
    "U": boxes([(0, 0), (0.2, 1)], [(0, 0), (1, 0.2)], [(0.8, 0), (1, 1)]),
    "S": boxes(
        *([(0, y), (1, y + 0.16)] for y in (0, 0.42, 0.84)), [(0.84, 0), (1, 0.5)], [(0, 0.5), (0.16, 1)]
    ),
    "T": boxes([(0, 0.82), (1, 1)], [(0.41, 0), (0.59, 1)]),
    "ring": lambda points: np.abs(radius(points) - 0.42) < 0.08,
    "comb": boxes([(0, 0), (1, 0.16)], *([(x, 0), (x + 0.15, 0.8)] for x in (0, 0.42, 0.85))),
    "two rooms": boxes([(0, 0), (0.35, 0.45)], [(0.65, 0), (1, 0.45)], [(0, 0.1), (1, 0.22)]),
    "spiral": spiral,
}
VOLUMES = {
    "block": boxes([(0, 0, 0), (1, 0.7, 0.4)]),
    "U-shaped building": lambda points: FLOORS["U"](points[:, :2]) & (points[:, 2] < 0.2),
    "tunnel": tunnel,
    "dome": lambda points: (np.abs(radius(points) - 0.43) < 0.07) & (points[:, 2] > 0.5),
}


class Scene(NamedTuple):
    truth: np.ndarray
    pairs: Pairs


def ranges(shape, size, seed, *, partners=None, noise=0.02):
    """The pairs within a range that gives `partners` on average, with `noise` times that range."""
    random = np.random.default_rng([seed, size, *shape.encode()])
    dimensions = 2 if shape in FLOORS else 3
    partners = partners or 8 * dimensions
    while True:
        points = random.random((40 * size, dimensions))
        truth = 100 * points[(FLOORS | VOLUMES)[shape](points)][:size]
        tree = KDTree(truth)
        limit = np.sort(tree.query(truth, min(3 * partners, size))[0][:, 1:], axis=None)[size * partners]
        first, second = tree.query_pairs(limit, output_type="ndarray").T
        if (
            connected_components(coo_array((first + 1, (first, second)), (size, size)), directed=False)[0]
            == 1
        ):
            lengths = np.linalg.norm(truth[first] - truth[second], axis=1)
            return Scene(truth, Pairs(first, second, np.abs(random.normal(lengths, noise * limit))))


def stress_from_truth(scene):
    """Raw stress after scipy's L-BFGS from the true positions."""
    return _descended(scene.truth, scene.pairs, np.ones_like(scene.truth)).fun


def _descended(start, pairs, is_free):
    first, second, size = pairs.first, pairs.second, len(start)

    def stress_and_gradient(flat):
        gaps = flat.reshape(size, -1)[first] - flat.reshape(size, -1)[second]
        errors = (distances := np.linalg.norm(gaps, axis=1)) - pairs.distance
        pulls = gaps.T * (2 * errors / distances)
        gradient = [np.bincount(first, pull, size) - np.bincount(second, pull, size) for pull in pulls]
        return errors @ errors, (np.transpose(gradient) * is_free).ravel()

    options = {"ftol": 1e-7, "maxiter": 2000}
    return minimize(stress_and_gradient, start.ravel(), jac=True, method="L-BFGS-B", options=options)


def strip(size, dimensions, seed):
    """Exact distances from each point of a gently bent line to the next few, which just fix it."""
    random = np.random.default_rng([seed, size, dimensions])
    along = np.linspace(0, random.uniform(2, 5.5), size)
    truth = size / 4 * np.column_stack([np.cos(along), np.sin(along), along / 3])[:, :dimensions]
    truth += random.normal(scale=random.uniform(0.05, 0.5), size=truth.shape)
    first, second = np.nonzero(np.tri(size, k=-1) - np.tri(size, k=-dimensions - 2))
    return Scene(truth, Pairs(first, second, np.linalg.norm(truth[first] - truth[second], axis=1)))


def scattered_pairs(size, dimensions, seed):
    """Exact distances from each point to a few others, near or far."""
    random = np.random.default_rng([seed, size, dimensions])
    truth = random.random((size, dimensions))
    first = np.arange(size).repeat(2 * dimensions)
    second = (first + random.integers(1, size, len(first))) % size
    return Scene(truth, Pairs(first, second, np.linalg.norm(truth[first] - truth[second], axis=1)))


def sparse_counts(size, gradients, ties, seed):
    """Species along `gradients`, so narrow that the share `ties` of site pairs have none in common."""
    low, high = 0.005, 1.0
    for _ in range(12):
        random, width = np.random.default_rng([seed, size, gradients]), np.sqrt(low * high)
        sites, optima = random.random((size, 1, gradients)), random.random((species := 80, gradients))
        nearness = np.square(sites - optima).sum(axis=2) / (width * random.uniform(0.5, 1.5, species)) ** 2
        expected = random.lognormal(1, 1, species) * np.exp(-nearness / 2)
        counts = random.poisson(expected * random.gamma(0.5, 2, expected.shape))
        counts[np.arange(size), nearness.argmin(axis=1)] += 1
        low, high = (width, high) if np.mean(counts @ counts.T == 0) > ties else (low, width)
    return counts


class Survey(NamedTuple):
    truth: np.ndarray
    pairs: Pairs
    fixed: np.ndarray
    is_bad: np.ndarray


def survey(shape, seed, *, size=200, bad=0.04, fixed=6, noise=0.2):
    """Devices in metres, with ranges of up to 11 m. The share `bad` are 5 to 25 m too long."""
    truth, pairs = ranges(shape, size, seed, noise=0)
    random, scale = np.random.default_rng([seed, size]), 11 / pairs.distance.max()
    is_bad = random.random(len(pairs.distance)) < bad
    lengths = np.abs(random.normal(scale * pairs.distance, noise)) + is_bad * random.uniform(
        5, 25, len(is_bad)
    )
    known = np.where(random.permutation(size)[:, None] < fixed, scale * truth, np.nan)
    return Survey(scale * truth, Pairs(pairs.first, pairs.second, lengths), known, is_bad)


def fit_from_truth(scene):
    """The least-squares positions for the good pairs alone, by scipy's L-BFGS from the true ones."""
    good = Pairs(*(column[~scene.is_bad] for column in vars(scene.pairs).values()))
    return _descended(scene.truth, good, np.isnan(scene.fixed)).x.reshape(scene.truth.shape)


def random_tree(random, tips):
    """A tree in Newick, whose tips are t0, t1 and so on, and each branch's tips and length."""
    clades, branches = [(f"t{tip}", [tip]) for tip in range(tips)], []
    while len(clades) > 1:
        (first, own), (second, others) = (clades.pop(random.integers(len(clades))) for _ in range(2))
        lengths = random.exponential(0.05, 2).tolist()
        branches += zip((own, others), lengths, strict=True)
        clades.append((f"({first}:{lengths[0]},{second}:{lengths[1]})", own + others))
    return f"{clades[0][0]};", branches

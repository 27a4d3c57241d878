"""Seeded data of many kinds. Each gives condensed distances for about `size` objects."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import shortest_path
from scipy.spatial import Delaunay
from scipy.spatial.distance import pdist, squareform
from sklearn import datasets
from sklearn.neighbors import kneighbors_graph
from sklearn.preprocessing import scale


def paths(graph):
    lengths = shortest_path(graph, directed=False)
    return squareform(np.minimum(lengths, lengths[np.isfinite(lengths)].max()), checks=False)


def mixture(random, size, groups, features, apart):
    centres = apart * random.normal(size=(groups, features))
    return centres[random.integers(groups, size=size)] + random.normal(size=(size, features))


def breast_cancer(random, size):
    return pdist(random.permutation(scale(datasets.load_breast_cancer().data))[:size])


def digits(random, size):
    return pdist(random.permutation(datasets.load_digits().data)[:size])


def swiss_roll(random, size):
    points = datasets.make_swiss_roll(size, random_state=random.integers(1000))[0]
    return paths(kneighbors_graph(points, min(10, size - 1), mode="distance"))


def counts(random, size):
    return pdist(random.poisson(random.gamma(0.5, 10, (size, 50))), "braycurtis")


def roads(random, size):
    """Travel times between towns, over roads of differing speed."""
    towns = mixture(random, size, 12, 2, 4)
    corners = Delaunay(towns).simplices
    first, second = np.unique(np.sort(corners[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)), axis=0).T
    times = np.linalg.norm(towns[first] - towns[second], axis=1) * random.lognormal(0, 0.6, len(first))
    return paths(coo_array((times, (first, second)), shape=(size, size)).tocsr())


def genomes(random, size):
    """Each sequence is a copy of an earlier one with a few changes."""
    sequences = np.zeros((size, 300), np.int8)
    for child in range(1, size):
        sequences[child] = sequences[random.integers(child)]
        sequences[child, random.integers(300, size=6)] = random.integers(4, size=6)
    return pdist(sequences, "hamming")


def torus(random, size):
    around, across = random.uniform(0, 2 * np.pi, (2, size))
    radius = 2 + np.cos(across)
    return pdist(np.column_stack([radius * np.cos(around), radius * np.sin(around), np.sin(across)]))


def ratings(random, size):
    tastes = random.normal(size=(size, 5)) @ random.normal(size=(5, 25)) + random.normal(size=(size, 25))
    return pdist(np.clip(np.round(tastes / 2), -2, 2), "cityblock")


def embeddings(random, size):
    return pdist(mixture(random, size, 15, 64, 1) / np.sqrt(np.arange(1, 65)), "cosine")


def duplicates(random, size):
    return pdist(np.minimum(random.geometric(0.75, (size, 7)), 5))


def spectra(random, size):
    """Mixtures of three noisy peaks."""
    places, heights = random.random((size, 3, 1)), random.gamma(3, size=(size, 3, 1))
    curves = (heights * np.exp(-(((np.linspace(0, 1, 80) - places) / 0.12) ** 2))).sum(axis=1)
    return pdist(curves + 0.1 * random.normal(size=curves.shape), "canberra")


def baskets(random, size):
    """What shoppers of six types buy."""
    habits = random.beta(0.4, 1.6, (6, 120))
    return pdist(random.random((size, 120)) < habits[random.integers(6, size=size)], "jaccard")


def prices(random, size):
    """Shares that follow a market and one of eight sectors."""
    market, sectors = random.normal(size=250), random.normal(size=(8, 250))
    returns = random.random((size, 1)) * market + sectors[random.integers(8, size=size)]
    return pdist((returns + random.normal(size=(size, 250))).cumsum(axis=1), "correlation")


def flights(random, size):
    """Great circles between places on five continents."""
    return np.arccos(1 - pdist(mixture(random, size, 5, 3, 2.5), "cosine"))


def judgements(random, size):
    """Noisy ratings of difference, from 1 to 9."""
    distances = pdist(random.normal(size=(size, 4)) * [2, 1.5, 1, 0.7])
    return np.clip(np.round(distances * random.lognormal(0, 0.2, len(distances))), 1, 9)


ORDINARY = {
    "breast cancer, 30 features": breast_cancer,
    "digits": digits,
    "uniform 10-cube": lambda random, size: pdist(random.random((size, 10))),
    "swiss-roll geodesics": swiss_roll,
    "Bray-Curtis counts": counts,
    "road travel times": roads,
    "genome differences": genomes,
    "torus": torus,
    "survey ratings": ratings,
    "text-like cosines": embeddings,
}
HARD = {
    "Cauchy points": lambda random, size: pdist(random.standard_cauchy((size, 10))),
    "t(3) points": lambda random, size: pdist(random.standard_t(3, (size, 12))),
    "duplicates": duplicates,
    "far-apart clusters": lambda random, size: pdist(mixture(random, size, 10, 16, 40)),
    "1,000-dimensional noise": lambda random, size: pdist(random.normal(size=(size, 1000))),
}
# No setting of the solver was chosen on these.
HELD_OUT = {kind.__name__: kind for kind in (spectra, baskets, prices, flights, judgements)}


def make(kind, seed=0, size=2000):
    return (ORDINARY | HARD | HELD_OUT)[kind](np.random.default_rng(seed), size)

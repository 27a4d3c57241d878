"""Seeded requests that combine kinds of data, models and options at random, on small and awkward data."""

import numpy as np
from scipy.spatial.distance import cdist, pdist, squareform

KINDS = ["distances", "pairs", "points", "counts", "edges", "sources", "preferences"]
SHAPES = ["plane", "cloud", "noise", "ratings", "duplicates", "near_duplicates", "constant", "zeros"]
# How often each is included. A scan solves a hundred times.
PARTS = {
    "shepard": 0.15,
    "quality": 0.15,
    "variables": 0.15,
    "stability": 0.15,
    "significance": 0.15,
    "dimension_scan": 0.02,
}


def request_of(seed):
    """A request's fields as JSON would hold them, but with arrays. Most are valid."""
    random = np.random.default_rng([21, seed])

    def pick(*choices):
        return choices[random.integers(len(choices))]

    kind, size, dimensions = pick(*KINDS), pick(4, 6, 9, 14, 22), pick(1, 2, 2, 2, 3)
    points, square = _objects(pick(*SHAPES), size, random)
    request = _data(kind, points, square, pick(0, 0, 0.25), random)
    is_plain = kind not in ("sources", "preferences")
    request |= {"dimensions": dimensions, "seed": seed, "labels": [f"o{index}" for index in range(size)]}
    method = pick("auto", "auto", "auto", "smacof", "geometric", "classical") if is_plain else "auto"
    parts = list(PARTS)[:3] if kind == "preferences" else list(PARTS)
    request |= {"method": method, "include": [part for part in parts if random.random() < PARTS[part]]}
    if {"stability", "significance"} & set(request["include"]):
        request["replicates"] = 3
    if "variables" in request["include"]:
        request |= {"groups": [pick("a", "b") for _ in range(size)], "permutations": 9}
    if kind in ("distances", "pairs", "points") and random.random() < 0.2:
        request |= {"neighbours": size // 2 + 1, "shortest_paths": pick(True, False)}
    if method == "classical":
        del request["seed"]
        return request
    request["transform"] = pick(
        "ratio", "interval", "ordinal", "ratio" if kind == "preferences" else "spline"
    )
    if request["transform"] == "ordinal":
        request["ties"] = pick("primary", "secondary")
    if kind != "preferences":
        request["weighting"] = pick(None, None, "sammon", "elastic")
    if is_plain:
        request["loss"] = pick("squared", "squared", "squared", "robust")
    if random.random() < 0.2:
        request["initial"] = random.normal(size=(size, dimensions))
    if kind != "sources" and random.random() < 0.2:
        held = size if kind == "preferences" else pick(1, dimensions + 1)
        request["fixed"] = np.where(np.arange(size)[:, None] < held, points[:, :dimensions], np.nan)
    if is_plain and random.random() < 0.3:
        request |= _constraint(request, points, pick)
    return request


def _constraint(request, points, pick):
    if "fixed" in request:
        return {"fixed_weight": pick(0.01, 1)}
    if request["method"] == "auto" and pick(True, False, False):
        return {"keep_neighbours": pick(2, 10)}
    if (constraint := pick("sphere", "linear", "diagonal")) == "sphere":
        return {"constraint": constraint}
    terms = [f"x{axis}" for axis in range(request["dimensions"])]
    variables = [{"name": name, "numbers": points[:, axis].tolist()} for axis, name in enumerate(terms)]
    return {"constraint": constraint, "terms": terms, "variables": variables}


def _objects(shape, size, random):
    """Points in four dimensions, and the square of their dissimilarities."""
    points = random.normal(size=(size, 4))
    if shape == "plane":
        points[:, 2:] = 0
    elif shape.endswith("duplicates"):
        half = size // 2
        points[-half:] = points[:half] + 1e-4 * (shape != "duplicates") * random.normal(size=(half, 4))
    elif shape == "zeros":
        points[:] = 1
    values = pdist(points)
    if shape in ("noise", "ratings", "constant"):
        drawn = {"noise": random.random(len(values)), "ratings": random.integers(1, 8, len(values))}
        values = drawn.get(shape, np.ones(len(values))).astype(float)
    return points, squareform(values)


def _data(kind, points, square, gaps, random):
    size, labels = len(square), np.array([f"o{index}" for index in range(len(square))])

    def with_gaps():
        return np.where(squareform(random.random(size * (size - 1) // 2)) > 1 - gaps, np.nan, square)

    if kind == "points":
        return {"points": points, "standardize": bool(random.integers(2))}
    if kind == "counts":
        return {"points": 1 + np.floor(np.exp(points)), "metric": "braycurtis"}
    if kind == "distances":
        return {"distances": with_gaps()}
    if kind == "sources":
        return {"sources": np.array([with_gaps() * factor for factor in (1, 3)])}
    if kind == "preferences":
        table = np.ceil(3 * cdist(random.normal(size=(12, 4)), points))
        return {"preferences": np.where(random.random(table.shape) < gaps, np.nan, table)}
    first, second = np.nonzero(np.triu(~np.isnan(with_gaps()), 1))
    kept = random.random(len(first)) < (3 / size if kind == "edges" else 1)
    first, second = first[kept], second[kept]
    ends = {"from": labels[first].tolist(), "to": labels[second].tolist()}
    return {kind: ends | {"distance": square[first, second]}}

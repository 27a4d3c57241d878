"""How a new object is placed, by the way that its map was made."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from proximap.arrays import Floats
from proximap.cloud import Cloud
from proximap.kernels.visits import Visit
from proximap.layout import by_axis
from proximap.methods.classical import Gram
from proximap.methods.placement import gower, place
from proximap.model import model_of
from proximap.options import Options
from proximap.pairs.dense import Dense
from proximap.pairs.listed import Listed
from proximap.pairs.weighting import weights_by
from proximap.problem import Problem
from proximap.run import Run
from proximap.scoring import sample_of

SEARCH = Visit(restarts=8, patience=3000, tolerance=1e-13)
# Positions and their stress, from a block of the new objects' dissimilarities and its range; in map units.
Placer = Callable[[Floats, slice], tuple[Floats, Floats]]


@dataclass(frozen=True)
class StillMap:
    coordinates: Floats  # In map units.
    length: float
    options: Options


def geometric_placer(still: StillMap, source: Problem | None, weights: Floats | None, run: Run) -> Placer:
    anchors, weighting = by_axis(still.coordinates), still.options.weighting
    transform = _transform_of(still, source, run) if source and still.options.transform != "ratio" else None
    centre = still.coordinates.mean(axis=0)
    squares, inverse = (
        np.square(still.coordinates - centre).sum(axis=1),
        np.linalg.pinv(still.coordinates - centre, rtol=1e-6),
    )

    def placer(rows: Floats, _: slice) -> tuple[Floats, Floats]:
        wanted = rows if transform is None else transform(rows)
        if weighting is None:
            # Linear lateration finds a far-off object's bearing, along which descent would only creep.
            halves = (squares - wanted**2) / 2
            offsets = np.einsum("ij,kj->ik", halves - halves.mean(axis=1, keepdims=True), inverse)
            return place(wanted, weights, anchors, SEARCH, run, centre + np.clip(offsets, -1e130, 1e130))
        touching = rows == 0
        wanted, own = np.where(touching, np.nan, wanted), weights_by(weighting, rows)
        positions, stresses = place(wanted, own, anchors, SEARCH, run)
        shared = touching.any(axis=1)
        positions[shared] = still.coordinates[touching[shared].argmax(axis=1)]
        stresses[shared] = _stress_at(positions[shared], still, wanted[shared], own[shared])
        return positions, stresses

    return placer


def _transform_of(still: StillMap, source: Problem, run: Run) -> Callable[[Floats], Floats] | None:
    """The fitted transform, as a function of dissimilarities in map units."""
    pairs = model_of(source, run).objective
    if not isinstance(pairs, Listed) or not pairs.norm:
        return None
    disparities = pairs.fit(by_axis(still.coordinates * (still.length / pairs.length))).disparities
    values, runs = np.unique(pairs.values / still.length, return_inverse=True)
    masses = pairs.weigh(np.ones(pairs.known))
    levels = np.bincount(runs, masses * disparities) / np.bincount(runs, masses)
    levels *= pairs.length / still.length
    if still.options.transform == "interval" and len(values) > 1:
        incline = (levels[-1] - levels[0]) / (values[-1] - values[0])
        return lambda rows: levels[0] + incline * (rows - values[0])
    if values[0] > 0:
        values, levels = np.insert(values, 0, 0), np.insert(levels, 0, 0)
    # Beyond the largest known value, disparities grow in proportion.
    return lambda rows: np.interp(rows, values, levels) * np.maximum(rows / values[-1], 1)


def gower_placer(still: StillMap, source: Problem, constant: float, run: Run) -> Placer:
    options = still.options
    shift = constant if options.correction == "cailliez" else 0.0
    lift = 2 * constant if options.correction == "lingoes" else 0.0
    if sample := sample_of(source):
        centred = sample.cloud.about(options.origin, sample.cloud.points) / still.length
        diagonal = np.square(centred).sum(axis=1)
    else:
        pairs = model_of(source, run).pairs
        assert isinstance(pairs, Dense)
        gram = Gram(pairs, run, options.origin, shift / pairs.length, lift / pairs.length**2)
        diagonal = gram.diagonal() * (pairs.length / still.length) ** 2

    def placer(rows: Floats, _: slice) -> tuple[Floats, Floats]:
        squares = np.where(rows > 0, (rows + shift / still.length) ** 2 + lift / still.length**2, 0)
        positions = gower(squares, still.coordinates, diagonal, options.origin)
        return positions, _stress_at(positions, still, rows)

    return placer


def linear_placer(still: StillMap, cloud: Cloud, mapped: Floats, points: Floats) -> Placer:
    """Gower's formula for Euclidean points is a projection on the principal axes."""
    origin, squares = still.options.origin, np.square(mapped).sum(axis=0)
    axes = mapped.T @ (cloud.about(origin, cloud.points) / still.length)
    axes /= np.where(squares, squares, np.inf)[:, None]

    def placer(rows: Floats, block: slice) -> tuple[Floats, Floats]:
        positions = np.einsum("ij,kj->ik", cloud.about(origin, points[block]) / still.length, axes)
        return positions, _stress_at(positions, still, rows)

    return placer


def _stress_at(positions: Floats, still: StillMap, wanted: Floats, weights: Floats | float = 1.0) -> Floats:
    return np.asarray(np.nansum(weights * (cdist(positions, still.coordinates) - wanted) ** 2, axis=1))

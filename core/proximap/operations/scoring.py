"""How well a map fits: its stress, each object's share of it, and the Shepard diagram."""

import math

import numpy as np

from proximap.arrays import Floats
from proximap.errors import InputError
from proximap.inputs import limits
from proximap.inputs.problem import Problem, read_coordinates
from proximap.objectives.model import model_of
from proximap.pairs.base import EXACT, PairSet, Sums
from proximap.pairs.dense import Dense
from proximap.pairs.listed import Listed
from proximap.pairs.sampled import Sampled
from proximap.results import Evaluation, Shepard, Stress
from proximap.runtime.layout import by_axis
from proximap.runtime.run import Listener, Run

SHEPARD_PAIRS = 5000


def score(
    problem: Problem, coordinates: object, *, threads: int | None = None, progress: Listener | None = None
) -> Evaluation:
    """The stress of any coordinates."""
    checked = read_coordinates(coordinates, "coordinates", problem)
    with Run(threads, progress) as run:
        return evaluation_of(_scored_pairs(problem, run), checked, run)


def shepard(
    problem: Problem, coordinates: object, *, threads: int | None = None, progress: Listener | None = None
) -> Shepard:
    """The Shepard diagram of any coordinates, as `include=shepard` gives it."""
    checked = read_coordinates(coordinates, "coordinates", problem)
    with Run(threads, progress) as run:
        return shepard_of(_scored_pairs(problem, run), checked, run)


def _scored_pairs(problem: Problem, run: Run) -> PairSet | Sampled:
    return sample_of(problem) or model_of(problem, run).objective


def sample_of(problem: Problem) -> Sampled | None:
    """Stands in for the pairs, if they are too many to visit."""
    return Sampled(problem.cloud) if problem.cloud and problem.size > limits.MATRIX_FROM_POINTS else None


def in_map_units(coordinates: Floats, length: float) -> Floats:
    """Coordinates as the kernels take them, about the first so that a far-off origin costs no digits."""
    return by_axis((coordinates - coordinates[0]) / length)


def evaluation_of(pairs: PairSet | Sampled, coordinates: Floats, run: Run) -> Evaluation:
    points = in_map_units(coordinates, pairs.length)
    sums = pairs.measure(points, run)
    raw = float(sums.shares.sum() / 2)
    if raw and not sums.norm:
        raise InputError("All dissimilarities are zero, so only a map of one dot has a normalized stress.")
    if not math.isfinite(raw * pairs.stress_unit):
        raise InputError("The stress of `coordinates` overflows. Use a larger unit.", field="coordinates")
    stress = Stress(
        raw * pairs.stress_unit,
        raw and raw / sums.norm,
        _stress1(pairs, points, sums, run),
        pairs.known if isinstance(pairs, Sampled) else None,
    )
    return Evaluation(stress, sums.shares * (50 / raw if raw > EXACT * sums.norm else 0))


def _stress1(pairs: PairSet | Sampled, points: Floats, sums: Sums, run: Run) -> float:
    """The best transform is the disparities times one factor, whatever the kind of fit."""
    raw, extent = float(sums.shares.sum() / 2), float(np.abs(points).max())
    if not raw:
        return 0.0
    if not extent:  # The formula gives 0/0, and one dot explains nothing.
        return 1.0
    for attempt in range(3):
        residual, squares = raw - sums.cross**2 / sums.norm, raw + 2 * sums.cross + sums.norm
        if residual > 1e-4 * raw or raw <= EXACT * sums.norm or attempt == 2:
            break
        # Nearly all this stress is the map's size, and subtracting that would leave only rounding.
        ratio = 1 + sums.cross / sums.norm
        points = points / (ratio if ratio > 1e-4 else np.abs(points).max())
        sums = pairs.measure(points, run)
        raw = float(sums.shares.sum() / 2)
    return math.sqrt(min(max(residual, 0) / squares, 1)) if squares > 0 else 1.0


def shepard_of(pairs: PairSet | Sampled, coordinates: Floats, run: Run) -> Shepard:
    random = np.random.default_rng(0)
    if isinstance(pairs, Sampled):
        batch = np.concatenate(pairs.batches[:8])[:1000]
        first, second, values = _sample(pairs.dense(batch, run), random)
        first, second, disparities = batch[first], batch[second], values
    elif isinstance(pairs, Dense):
        first, second, values = _sample(pairs, random)
        disparities = values
    else:
        assert isinstance(pairs, Listed)
        chosen = random.choice(pairs.known, min(pairs.known, SHEPARD_PAIRS), replace=False)
        first, second, values = pairs.first[chosen], pairs.second[chosen], pairs.values[chosen]
        fit = pairs.fit(in_map_units(coordinates, pairs.length))
        disparities = fit.disparities[chosen] * pairs.length if pairs.kind else values
    i, j = np.sort([first, second], axis=0).astype(np.int64)
    distances = np.linalg.norm(coordinates[i] - coordinates[j], axis=1)
    order = np.lexsort((j, i, distances, values))
    return Shepard(i[order], j[order], values[order], distances[order], disparities[order])


def _sample(pairs: Dense, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray, Floats]:
    total = pairs.known + pairs.missing
    wanted = math.ceil(1.2 * SHEPARD_PAIRS * total / max(pairs.known, 1))
    places = random.choice(total, min(total, wanted), replace=False)
    rows = ((1 + np.sqrt(1 + 8 * places)) / 2).astype(np.int64)
    columns = places - rows * (rows - 1) // 2
    known = np.flatnonzero(~np.isnan(pairs.values[rows, columns]))[:SHEPARD_PAIRS]
    return rows[known], columns[known], pairs.values[rows[known], columns[known]]

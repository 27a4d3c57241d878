"""Placing new objects on a map that stays still."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from proximap.arrays import Floats
from proximap.auto import landmarks
from proximap.cloud import Cloud
from proximap.errors import InputError
from proximap.kernels.visits import Visit
from proximap.layout import by_axis
from proximap.methods.classical import Gram
from proximap.methods.placement import gower, place
from proximap.model import model_of
from proximap.options import Options
from proximap.orientation import spans
from proximap.pairs.dense import Dense
from proximap.pairs.listed import Listed
from proximap.pairs.weighting import POWERS, weights_by
from proximap.problem import Problem, read_coordinates
from proximap.reading import values as rules
from proximap.reading.tables import read_map, read_numbers, refuse_cell
from proximap.results import Notice, Projection
from proximap.run import Listener, Run, blocks
from proximap.scoring import sample_of

SEARCH = Visit(restarts=8, patience=3000, tolerance=1e-13)
# Positions and their stress, from a block of the new objects' dissimilarities and its range; in map units.
Placer = Callable[[Floats, slice], tuple[Floats, Floats]]


@dataclass(frozen=True)
class _Map:
    coordinates: Floats  # In map units.
    length: float
    options: Options


def project(
    coordinates: Any,
    distances: Any = None,
    *,
    points: Any = None,
    source: Problem | None = None,
    additive_constant: float | None = None,
    threads: int | None = None,
    progress: Listener | None = None,
) -> Projection:
    """Place each new object where its own stress is lowest, whatever else is in the batch.

    `distances` has a row for each new object and a column for each mapped one. Given the `source` that
    the map was solved from, the new objects may be `points`, and are treated as its own were.
    """
    if (distances is None) == (points is None):
        raise InputError("Give exactly one of `distances` and `points` for the new objects.")
    mapped = (
        read_coordinates(coordinates, "coordinates", source)
        if source
        else read_map(coordinates, "coordinates")
    )
    options = source.options if source and isinstance(source.options, Options) else Options()
    length = float(np.ptp(mapped, axis=0).max())
    length = length if length > 1e-140 else 1.0
    # A classical map's origin matters. Any other may lie far from it, where precision would be lost.
    offset = mapped[0] * (options.method != "classical")
    with Run(threads, progress) as run:
        used: Any = slice(None)
        rows_at: Callable[[slice], Floats]
        weights, notices = None, []
        if points is None:
            table = _read_distances(distances, len(mapped), options)
            notices += _notices_of_gaps(table, mapped, options)
            count, rows_at = len(table), lambda rows: table[rows]
        else:
            if source and (sample := sample_of(source)):
                used, weights = landmarks.choose(sample.cloud, options.seed, run)
                notices.append(
                    Notice("sampled", f"`local_stress` is estimated from {len(used)} mapped objects.")
                )
            count, rows_at = _read_points(points, source, used)
        still = _Map((mapped[used] - offset) / length, length, options)
        if not source or options.method != "classical":
            placer = _geometric_placer(still, source, weights, run)
        elif source.cloud and len(still.coordinates) < len(mapped):
            placer = _linear_placer(still, source.cloud, mapped / length, read_numbers(points, "points"))
        else:
            placer = _gower_placer(still, source, additive_constant or 0.0, run)

        def place_block(block: tuple[int, int]) -> tuple[Floats, Floats]:
            rows = rows_at(slice(*block))
            if rules.largest_of(rows) > 1e120 * length:
                raise InputError("The new objects lie over 1e120 times the map's size away. Use one unit.")
            return placer(rows / length, slice(*block))

        placed = run.map(place_block, blocks(count, len(still.coordinates), 2e5), counts=True)
    positions, stresses = map(np.concatenate, zip(*placed, strict=True))
    if not spans(mapped):
        message = (
            "The map does not span all its dimensions, so a mirror image of a new position fits as well."
        )
        notices.append(Notice("mirror_ambiguous", message))
    unit = length ** (2 - POWERS.get(options.weighting, 0)) * len(mapped) / len(still.coordinates)
    return Projection(positions * length + offset, stresses * unit, notices)


def _read_distances(given: Any, size: int, options: Options) -> Floats:
    table = read_numbers(given, "distances", gaps=True)
    if table.shape[1] != size:
        raise InputError(
            f"`distances` has {table.shape[1]} columns, but needs one for each of the {size} mapped objects.",
            field="distances",
        )

    def refuse(test: Any, fault: str) -> None:
        refuse_cell(table, test, "distances", fault)

    if options.similarity:
        table = table.copy()
        rules.convert_similarities(table, rules.largest_of(table), np.empty(0), options, refuse)
    if not table.min() >= 0:
        refuse(lambda block: block < 0, rules.NEGATIVE)
        if options.method == "classical":
            refuse(np.isnan, "is missing, but a classical map needs every distance of a new object.")
        refuse(
            lambda block: np.isnan(block) & np.isnan(block).all(axis=1, keepdims=True),
            "is missing, as is its whole row.",
        )
    return table


def _read_points(given: Any, source: Problem | None, used: Any) -> tuple[int, Callable[[slice], Floats]]:
    if source is None or source.cloud is None:
        raise InputError("`points` can be placed only on a map that was made from points.", field="points")
    cloud, points = source.cloud, read_numbers(given, "points")
    if points.shape[1] != cloud.points.shape[1]:
        raise InputError(
            f"`points` has {points.shape[1]} features, but the mapped objects have {cloud.points.shape[1]}.",
            field="points",
        )
    cloud.check(points, None)
    columns = cloud.features(cloud.points[used])
    return len(points), lambda rows: cloud.between(cloud.features(points[rows]), columns)


def _notices_of_gaps(table: Floats, mapped: Floats, options: Options) -> list[Notice]:
    if not np.isnan(table.min()):
        return []
    known, dimensions = ~np.isnan(table), mapped.shape[1]
    counts = known.sum(axis=1)
    notices = [
        Notice("missing_pairs", f"{table.size - counts.sum()} distances are missing, and were left out.")
    ]
    # A few known objects that span the map settle the matter for most rows.
    loose = [
        row
        for row in np.flatnonzero(counts < len(mapped))
        if not (spans(mapped[(own := np.flatnonzero(known[row]))[: 4 * dimensions]]) or spans(mapped[own]))
    ]
    if loose:
        message = (
            f"The known objects of {len(loose)} new ones, such as row {loose[0]}, do not span {dimensions} "
            "dimensions, so a mirror image of the position fits as well."
        )
        notices.append(Notice("mirror_ambiguous", message))
    return notices


def _geometric_placer(still: _Map, source: Problem | None, weights: Floats | None, run: Run) -> Placer:
    anchors, weighting = by_axis(still.coordinates), still.options.weighting
    transform = _transform_of(still, source, run) if source and still.options.transform != "ratio" else None

    def placer(rows: Floats, _: slice) -> tuple[Floats, Floats]:
        wanted = rows if transform is None else transform(rows)
        if weighting is None:
            return place(wanted, weights, anchors, SEARCH, run)
        touching = rows == 0
        wanted, own = np.where(touching, np.nan, wanted), weights_by(weighting, rows)
        positions, stresses = place(wanted, own, anchors, SEARCH, run)
        shared = touching.any(axis=1)
        positions[shared] = still.coordinates[touching[shared].argmax(axis=1)]
        stresses[shared] = _stress_at(positions[shared], still, wanted[shared], own[shared])
        return positions, stresses

    return placer


def _transform_of(still: _Map, source: Problem, run: Run) -> Callable[[Floats], Floats] | None:
    """The fitted transform, as a function of dissimilarities in map units."""
    pairs = model_of(source, run).objective
    if not isinstance(pairs, Listed) or not pairs.norm:
        return None
    disparities = pairs.fit(by_axis(still.coordinates * (still.length / pairs.length))).disparities
    values, runs = np.unique(pairs.values / still.length, return_inverse=True)
    masses = pairs.weigh(np.ones(pairs.known))
    levels = (
        np.bincount(runs, masses * disparities) / np.bincount(runs, masses) * (pairs.length / still.length)
    )
    if still.options.transform == "interval" and len(values) > 1:
        incline = (levels[-1] - levels[0]) / (values[-1] - values[0])
        return lambda rows: levels[0] + incline * (rows - values[0])
    if values[0] > 0:
        values, levels = np.insert(values, 0, 0), np.insert(levels, 0, 0)
    # Beyond the largest known value, disparities grow in proportion.
    return lambda rows: np.interp(rows, values, levels) * np.maximum(rows / values[-1], 1)


def _gower_placer(still: _Map, source: Problem, constant: float, run: Run) -> Placer:
    options = still.options
    shift = constant if options.correction == "cailliez" else 0.0
    lift = 2 * constant if options.correction == "lingoes" else 0.0
    if sample := sample_of(source):
        diagonal = np.square(sample.cloud.about(options.origin, sample.cloud.points) / still.length).sum(
            axis=1
        )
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


def _linear_placer(still: _Map, cloud: Cloud, mapped: Floats, points: Floats) -> Placer:
    """Gower's formula for Euclidean points is a projection on the principal axes."""
    origin, squares = still.options.origin, np.square(mapped).sum(axis=0)
    axes = (
        mapped.T
        @ (cloud.about(origin, cloud.points) / still.length)
        / np.where(squares, squares, np.inf)[:, None]
    )

    def placer(rows: Floats, block: slice) -> tuple[Floats, Floats]:
        positions = np.einsum("ij,kj->ik", cloud.about(origin, points[block]) / still.length, axes)
        return positions, _stress_at(positions, still, rows)

    return placer


def _stress_at(positions: Floats, still: _Map, wanted: Floats, weights: Floats | float = 1.0) -> Floats:
    return np.asarray(np.nansum(weights * (cdist(positions, still.coordinates) - wanted) ** 2, axis=1))

"""Placing a batch of new objects, in blocks."""

from typing import Any

import numpy as np

from proximap.arrays import Floats
from proximap.errors import InputError
from proximap.inputs import values as rules
from proximap.inputs.problem import Problem
from proximap.inputs.tasks import sample_of
from proximap.objectives.weighting import POWERS
from proximap.pairs.cloud import Cloud
from proximap.projection import new_objects, placers
from proximap.projection.descent import DescentPlacer
from proximap.projection.fixed_map import FixedMap, read_fixed_map
from proximap.projection.near_copies import NearCopies
from proximap.results import Notice, Projection
from proximap.runtime.run import Listener, Run, blocks
from proximap.solvers.auto import landmarks
from proximap.solvers.orientation import spans

MIRRORED = "The map does not span all its dimensions, so a mirror image of a new position fits as well."
NO_POINTS = (
    "New `points` need the mapped objects' points, and a result does not hold those. If the map was made "
    "from points, name its job as `from_job` (in Python, give its problem as `source`). Or send `distances`."
)
NOT_FROM_POINTS = "`points` can be placed only on a map that was made from points. Send `distances`."


def project(
    embedding: Any = None,
    distances: Any = None,
    *,
    points: Any = None,
    weights: Any = None,
    source: Problem | None = None,
    coordinates: Any = None,
    additive_constant: float | None = None,
    threads: int | None = None,
    progress: Listener | None = None,
    **reading: Any,
) -> Projection:
    """Place new objects on a map that stays fixed, each independently of the rest of the batch.

    Args:
        embedding: A result, or its JSON as a dict. New objects are read and placed as its own were: by
            its method, transform and weighting. An array in this place is taken as `coordinates`.
        distances: A row for each new object and a column for each mapped one; NaN is missing.
        points: In place of `distances`, rows of features. They need `source`.
        weights: A table like `distances`, or one number for each mapped object. 0 leaves a pair out.
        source: The problem that the map was solved from.
        coordinates: In place of `embedding`, bare positions. Without `source` they count as a ratio map.
        additive_constant: The result's field of that name, if a corrected classical map is given as
            `coordinates` and `source`.
        threads: The most cores to use; by default all, up to 8. The answer is the same for any number.
        progress: Called often with a `Progress`. It cancels the call by raising.
        reading: `missing_values`, `negatives`, `similarity` and `similarity_max`, where the new `distances`
            are to be read otherwise than the map's were.
    """
    if (embedding is None) == (coordinates is None):
        raise InputError("Give the map as exactly one of `embedding` and `coordinates`.")
    if (distances is None) == (points is None):
        raise InputError("Give exactly one of `distances` and `points` for the new objects.")
    cloud = source.cloud if source and points is not None else None
    if points is not None and cloud is None:
        raise InputError(NOT_FROM_POINTS if source else NO_POINTS, field="points")
    if (chosen := new_objects.chosen_options(reading)) and cloud:
        raise InputError(f"`{min(chosen)}` applies only to `distances`.", field=min(chosen))
    given = coordinates if embedding is None else embedding
    with Run(threads, progress) as run:
        fixed = read_fixed_map(given, source, additive_constant, run)
        if not (source and cloud):
            return _place(fixed, new_objects.read_distances(distances, weights, chosen, fixed), None, run)
        new = new_objects.read_points(points, weights, cloud, source.objects.features, fixed)
        return _place(fixed, new, cloud, run, by_landmarks=bool(sample_of(source)) and weights is None)


def _place(
    fixed: FixedMap, new: new_objects.NewObjects, cloud: Cloud | None, run: Run, *, by_landmarks: bool = False
) -> Projection:
    """`cloud` holds the mapped points, if the new objects are points too."""
    size, notices = len(fixed.coordinates), list(new.notices)
    if not spans(fixed.coordinates):
        notices.append(Notice("mirror_ambiguous", MIRRORED))
    used, landmark_weights = np.arange(size), None
    if cloud and by_landmarks:
        used, landmark_weights = landmarks.choose(cloud, fixed.options.seed, run)
        notices.append(Notice("sampled", f"`local_stress` is estimated from {len(used)} mapped objects."))
    frame = placers.Frame(fixed, used)
    placer = _placer_for(frame, cloud if by_landmarks else None, new.table, run)
    columns = cloud.features(cloud.points[used]) if cloud else fixed.coordinates
    unit = frame.length ** (2 - POWERS.get(fixed.options.weighting, 0)) * size / len(used)

    def place_block(block: tuple[int, int]) -> tuple[Floats, Floats]:
        part = slice(*block)
        rows = cloud.between(cloud.features(new.table[part]), columns) if cloud else new.table[part]
        weights = None if landmark_weights is None else np.broadcast_to(landmark_weights, rows.shape)
        largest = np.ones(len(rows))
        if new.weights is not None:
            largest = new.weights[part].max(axis=1)
            weights = new.weights[part] / largest[:, None]
            rows = np.where(weights > 0, rows, np.nan)
        if rules.largest_of(rows) > 1e120 * frame.length:
            raise InputError("The new objects lie over 1e120 times the map's size away. Use one unit.")
        positions, stresses = placer(rows, weights, part)
        with np.errstate(over="ignore"):
            return positions * frame.length + frame.origin, stresses * unit * largest

    placed = run.map(place_block, blocks(len(new.table), len(used), 2e5), counts=True)
    positions, stresses = map(np.concatenate, zip(*placed, strict=True))
    if not np.isfinite(stresses).all():
        raise InputError("The new objects' stress overflows. Use a larger unit, or smaller `weights`.")
    return Projection(positions, stresses, notices)


def _placer_for(frame: placers.Frame, sampled: Cloud | None, new: Floats, run: Run) -> placers.Placer:
    """`sampled` are the mapped points, if the new ones are compared only with their landmarks."""
    if frame.fixed.options.method == "classical":
        return placers.linear_placer(frame, sampled, new) if sampled else placers.gower_placer(frame)
    return DescentPlacer(frame, run, NearCopies(sampled, new, run) if sampled else None)

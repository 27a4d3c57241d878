"""Placing a batch of new objects, in blocks."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from proximap.arrays import Floats
from proximap.errors import InputError
from proximap.inputs import values as rules
from proximap.inputs.problem import Problem
from proximap.objectives.weighting import POWERS
from proximap.projection import new_objects, placers
from proximap.projection.descent import DescentPlacer
from proximap.projection.fixed_map import FixedMap, read_fixed_map
from proximap.projection.mapped_points import MappedPoints
from proximap.results import Notice, Projection
from proximap.runtime.run import Listener, Run, blocks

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
    features: Any = None,
    labels: Any = None,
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
        features: The names of those columns, if `points` is not a DataFrame. They are matched to the mapped
            points' by name. In counts, a feature that one side lacks is zero there.
        labels: The new objects' names, which the result repeats.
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
    given = new_objects.Given(distances if points is None else points, weights, labels, features)
    if (embedding is None) == (coordinates is None):
        raise InputError("Give the map as exactly one of `embedding` and `coordinates`.")
    chosen = check_form(distances, points, features, reading)
    if points is not None and not (source and source.cloud):
        raise InputError(NOT_FROM_POINTS if source else NO_POINTS, field="points")
    with Run(threads, progress) as run:
        fixed = read_fixed_map(
            coordinates if embedding is None else embedding, source, additive_constant, run
        )
        if points is None:
            return place_distances(fixed, new_objects.read_distances(given, chosen, fixed), run)
        assert source
        assert source.cloud
        new = new_objects.read_points(given, source.cloud, source.features, fixed)
        return place_points(MappedPoints.of(fixed, source, run, use_all=weights is not None), new, run)


def check_form(distances: Any, points: Any, features: Any, reading: dict[str, Any]) -> dict[str, Any]:
    """Refuse what does not go with the form of the new objects. Returns the reading options that are set."""
    if (distances is None) == (points is None):
        raise InputError("Give exactly one of `distances` and `points` for the new objects.")
    if (chosen := new_objects.chosen_options(reading)) and points is not None:
        raise InputError(f"`{min(chosen)}` applies only to `distances`.", field=min(chosen))
    if features is not None and points is None:
        raise InputError("`features` names the columns of `points`, and this has none.", field="features")
    return chosen


def place_distances(fixed: FixedMap, new: new_objects.NewObjects, run: Run) -> Projection:
    frame = placers.Frame.of(fixed)
    return _place(frame, _placer_for(frame, run), new, new.table.__getitem__, None, run)


def place_points(mapped: MappedPoints, new: new_objects.NewObjects, run: Run) -> Projection:
    frame = mapped.frame
    if mapped.axes is not None:
        placer = placers.linear_placer(frame, mapped.cloud, mapped.axes, new.table)
    elif mapped.near_copies:
        placer = DescentPlacer(frame, run, partial(mapped.copies_of, new.table))
    else:
        placer = _placer_for(frame, run)
    return _place(frame, placer, new, mapped.distances_of(new.table), mapped.weights, run)


def _placer_for(frame: placers.Frame, run: Run) -> placers.Placer:
    return (
        placers.gower_placer(frame)
        if frame.fixed.options.method == "classical"
        else DescentPlacer(frame, run)
    )


def _place(
    frame: placers.Frame,
    placer: placers.Placer,
    new: new_objects.NewObjects,
    distances_of: Callable[[slice], Floats],
    landmark_weights: Floats | None,
    run: Run,
) -> Projection:
    """`distances_of` gives a block of the new objects' dissimilarities to those that `frame` uses."""
    size, used, notices = len(frame.fixed.coordinates), len(frame.used), list(new.notices)
    if not frame.spans:
        notices.append(Notice("mirror_ambiguous", MIRRORED))
    if used < size:
        notices.append(Notice("sampled", f"`local_stress` is estimated from {used} mapped objects."))
    unit = frame.length ** (2 - POWERS.get(frame.fixed.options.weighting, 0)) * size / used

    def place_block(block: tuple[int, int]) -> tuple[Floats, Floats]:
        rows = distances_of(part := slice(*block))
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

    placed = run.map(place_block, blocks(len(new.table), used, 2e5), counts=True)
    positions, stresses = map(np.concatenate, zip(*placed, strict=True))
    if not np.isfinite(stresses).all():
        raise InputError("The new objects' stress overflows. Use a larger unit, or smaller `weights`.")
    return Projection(positions, stresses, notices, new.labels)

"""Placing a batch of new objects, in blocks."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from proximap.arrays import Floats
from proximap.constraints.box import Box
from proximap.doubts import warning_of_doubts
from proximap.errors import InputError, require_one
from proximap.inputs import values as rules
from proximap.objectives.weighting import POWERS
from proximap.projection import new_objects, placers
from proximap.projection.among_neighbours import NeighbourPlacer
from proximap.projection.derived import Derivation, KeptPairs
from proximap.projection.descent import DescentPlacer
from proximap.projection.doubts import Evidence, doubts_of
from proximap.projection.fixed_map import FixedMap, read_fixed_map, read_source
from proximap.projection.mapped_points import MappedPoints
from proximap.projection.misfit import Standard
from proximap.projection.new_objects import NewObjects
from proximap.projection.on_sphere import SpherePlacer
from proximap.results import Notice, Projection
from proximap.runtime.run import Listener, Run, blocks

NO_POINTS = (
    "New `points` need the mapped objects' points, and a result does not hold those. If the map was made "
    "from points, name its job as `from_job` (in Python, give those points as `source`). Or send `distances`."
)
NOT_FROM_POINTS = "`points` can be placed only on a map that was made from points. Send `distances`."

# Gives a block of the new objects' dissimilarities to the mapped ones that are used, and their weights.
RowsOf = Callable[[slice], tuple[Floats, Floats | None]]


@warning_of_doubts
def project(
    embedding: Any = None,
    distances: Any = None,
    *,
    points: Any = None,
    features: Any = None,
    labels: Any = None,
    weights: Any = None,
    source: Any = None,
    coordinates: Any = None,
    additive_constant: float | None = None,
    threads: int | None = None,
    progress: Listener | None = None,
    **options: Any,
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
        source: What the map was made from: its `Problem`, its `Data`, or its one table, which is read as
            `points` if the new objects are and otherwise as `distances`. A `Problem` is not checked again.
            New paths on a map of `shortest_paths` need it too.
        coordinates: In place of `embedding`, bare positions. Without `source` they count as a ratio map.
        additive_constant: The result's field of that name, if a corrected classical map is given as
            `coordinates` and `source`.
        threads: The most cores to use; by default all, up to 8. The answer is the same for any number.
        progress: Called often with a `Progress`. It cancels the call by raising.
        options: `loss`, `loss_scale`, `box_min` and `box_max`; and for `distances`, `missing_values`,
            `negatives`, `similarity`, `similarity_max` and `edge_values`.
            Left out, each is the map's own.
    """
    given = new_objects.Given(distances if points is None else points, weights, labels, features)
    require_one({"embedding": embedding, "coordinates": coordinates})
    onto = coordinates if embedding is None else embedding
    chosen = check_form(distances, points, features, options)
    if source is not None:
        source = read_source(source, onto, as_points=points is not None, threads=threads)
    if points is not None and not (source and source.cloud):
        raise InputError(NOT_FROM_POINTS if source else NO_POINTS, field="points")
    with Run(threads, progress) as run:
        fixed = read_fixed_map(onto, source, additive_constant, run)
        if points is None:
            new = new_objects.read_distances(given, chosen, fixed)
            kept = KeptPairs.of(source, run) if source else None
            return _place_distances(new_objects.placed_as(chosen, fixed), new, kept, run)
        assert source
        assert source.cloud
        new = new_objects.read_points(given, source.cloud, source.features, fixed)
        return place_points(
            MappedPoints.of(fixed, source, run, use_all=weights is not None), new, chosen, run
        )


def check_form(distances: Any, points: Any, features: Any, options: dict[str, Any]) -> dict[str, Any]:
    """Refuse arguments that do not go with the new objects' form, and return the options that are set."""
    if "pairs" in options:
        raise InputError(new_objects.NO_PAIRS, field="pairs")
    require_one({"distances": distances, "points": points})
    chosen = new_objects.chosen_options(options)
    if (reading := chosen.keys() & new_objects.READING) and points is not None:
        raise InputError(f"`{min(reading)}` applies only to `distances`.", field=min(reading))
    if features is not None and points is None:
        raise InputError("`features` names the columns of `points`, and this has none.", field="features")
    return chosen


def _place_distances(fixed: FixedMap, new: NewObjects, kept: KeptPairs | None, run: Run) -> Projection:
    frame = placers.Frame.of(fixed)
    rows_of = _rows_from(new.table.__getitem__, new.weights, Derivation(fixed, kept))
    return _place(frame, _placer_for(frame, run), new, rows_of, run)


def place_points(mapped: MappedPoints, new: NewObjects, chosen: dict[str, Any], run: Run) -> Projection:
    """Place new rows of features on a prepared map of points.

    `chosen` are the options that the request sets.
    """
    frame = replace(mapped.frame, fixed=new_objects.placed_as(chosen, mapped.frame.fixed))
    if mapped.axes is not None:
        placer = placers.linear_placer(frame, mapped.cloud, mapped.axes, new.table)
    elif mapped.near_copies:
        placer = DescentPlacer(frame, run, partial(mapped.copies_of, new.table))
    else:
        placer = _placer_for(frame, run)
    weights = new.weights
    if mapped.weights is not None:
        weights = np.broadcast_to(mapped.weights, (len(new.table), len(frame.used)))
    derivation = Derivation(frame.fixed, mapped.kept)
    return _place(frame, placer, new, _rows_from(mapped.distances_of(new.table), weights, derivation), run)


def _rows_from(distances_of: Callable[[slice], Floats], weights: Floats | None, derive: Derivation) -> RowsOf:
    def rows_of(block: slice) -> tuple[Floats, Floats | None]:
        rows, own = distances_of(block), None if weights is None else weights[block]
        if own is not None:
            rows = np.where(own > 0, rows, np.nan)
        return derive(rows, own, block.start) if derive.fixed.options.derives_pairs else (rows, own)

    return rows_of


def _placer_for(frame: placers.Frame, run: Run) -> placers.Placer:
    options = frame.fixed.options
    if options.method == "classical":
        return placers.gower_placer(frame)
    if options.keep_neighbours:
        return NeighbourPlacer(frame, run)
    return (SpherePlacer if options.constraint else DescentPlacer)(frame, run)


def _place(
    frame: placers.Frame, placer: placers.Placer, new: NewObjects, rows_of: RowsOf, run: Run
) -> Projection:
    (size, dimensions), used, count = frame.fixed.coordinates.shape, len(frame.used), len(new.table)
    unit = frame.length ** (2 - POWERS.get(frame.fixed.options.weighting, 0)) * size / used
    coordinates, local_stress = np.full((count, dimensions), np.nan), np.full(count, np.nan)
    evidence, standard = Evidence.of(count), Standard(frame)
    is_left_out = np.zeros(count, bool)
    for left_out in (new.unusable, new.faults and new.faults.rows):
        if left_out is not None:
            is_left_out[left_out] = True

    def place_block(block: tuple[int, int]) -> None:
        (rows, weights), objects = rows_of(slice(*block)), np.arange(*block)
        if is_left_out[objects].any():
            rows = np.where(is_left_out[objects, None], np.nan, rows)
        evidence.known[objects] = known = used - np.isnan(rows).sum(axis=1) if np.isnan(rows.min()) else used
        if not np.all(known):
            kept = np.flatnonzero(known)
            rows, weights, objects = rows[kept], None if weights is None else weights[kept], objects[kept]
        if not len(objects):
            return
        largest = np.ones(len(rows))
        if weights is not None:
            largest = weights.max(axis=1)
            weights = weights / largest[:, None]
        if rules.largest_of(rows) > 1e120 * frame.length:
            raise InputError("The new objects lie over 1e120 times the map's size away. Use one unit.")
        placed = placer(rows, weights, objects)
        coordinates[objects] = placed.positions * frame.length + frame.origin
        with np.errstate(over="ignore"):
            local_stress[objects] = placed.stresses * unit * largest
        evidence.is_mirrored[objects] = placed.is_mirrored
        evidence.is_contested[objects] = placed.is_contested
        evidence.is_shut_out[objects] = placed.is_shut_out
        evidence.is_far[objects] = standard.are_far(placed, weights, evidence.known[objects])

    run.map(place_block, blocks(count, used, 2e5), counts=True)
    if not np.isfinite(local_stress[evidence.known > 0]).all():
        raise InputError("The new objects' stress overflows. Use a larger unit, or smaller `weights`.")
    if box := Box.of(frame.fixed.options):  # The change of units rounds.
        coordinates = box.clipped(coordinates)
    doubtful, notices = doubts_of(evidence, dimensions, new.labels, new.faults)
    if used < size:
        notices.append(Notice("sampled", f"`local_stress` is estimated from {used} mapped objects."))
    return Projection(coordinates, local_stress, [*new.notices, *notices], new.labels, doubtful)

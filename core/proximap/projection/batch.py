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
from proximap.projection.derived import Derivation, KeptPairs
from proximap.projection.descent import DescentPlacer
from proximap.projection.fixed_map import FixedMap, read_fixed_map
from proximap.projection.gaps import Gaps, gaps_in, notices_of_gaps
from proximap.projection.mapped_points import MappedPoints
from proximap.projection.new_objects import NewObjects
from proximap.results import Notice, Projection
from proximap.runtime.run import Listener, Run, blocks

MIRRORED = "The map does not span all its dimensions, so a mirror image of a new position fits as well."
NO_POINTS = (
    "New `points` need the mapped objects' points, and a result does not hold those. If the map was made "
    "from points, name its job as `from_job` (in Python, give its problem as `source`). Or send `distances`."
)
NOT_FROM_POINTS = "`points` can be placed only on a map that was made from points. Send `distances`."

# Gives a block of the new objects' dissimilarities to the mapped ones that are used, and their weights.
RowsOf = Callable[[slice], tuple[Floats, Floats | None]]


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
        source: The problem that the map was solved from. New paths on a map of `shortest_paths` need it too.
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
            new = new_objects.read_distances(given, chosen, fixed)
            return _place_distances(fixed, new, KeptPairs.of(source, run) if source else None, run)
        assert source
        assert source.cloud
        new = new_objects.read_points(given, source.cloud, source.features, fixed)
        return place_points(MappedPoints.of(fixed, source, run, use_all=weights is not None), new, run)


def check_form(distances: Any, points: Any, features: Any, reading: dict[str, Any]) -> dict[str, Any]:
    """Refuse what does not go with the form of the new objects. Returns the reading options that are set."""
    if "pairs" in reading:
        raise InputError(new_objects.NO_PAIRS, field="pairs")
    if (distances is None) == (points is None):
        raise InputError("Give exactly one of `distances` and `points` for the new objects.")
    if (chosen := new_objects.chosen_options(reading)) and points is not None:
        raise InputError(f"`{min(chosen)}` applies only to `distances`.", field=min(chosen))
    if features is not None and points is None:
        raise InputError("`features` names the columns of `points`, and this has none.", field="features")
    return chosen


def _place_distances(fixed: FixedMap, new: NewObjects, kept: KeptPairs | None, run: Run) -> Projection:
    frame = placers.Frame.of(fixed)
    rows_of = _rows_from(new.table.__getitem__, new.weights, Derivation(fixed, kept, "distances"))
    return _place(frame, _placer_for(frame, run), new, rows_of, run)


def place_points(mapped: MappedPoints, new: NewObjects, run: Run) -> Projection:
    frame = mapped.frame
    if mapped.axes is not None:
        placer = placers.linear_placer(frame, mapped.cloud, mapped.axes, new.table)
    elif mapped.near_copies:
        placer = DescentPlacer(frame, run, partial(mapped.copies_of, new.table))
    else:
        placer = _placer_for(frame, run)
    weights = new.weights
    if mapped.weights is not None:
        weights = np.broadcast_to(mapped.weights, (len(new.table), len(frame.used)))
    derivation = Derivation(frame.fixed, mapped.kept, "points")
    return _place(frame, placer, new, _rows_from(mapped.distances_of(new.table), weights, derivation), run)


def _rows_from(distances_of: Callable[[slice], Floats], weights: Floats | None, derive: Derivation) -> RowsOf:
    def rows_of(block: slice) -> tuple[Floats, Floats | None]:
        rows, own = distances_of(block), None if weights is None else weights[block]
        if own is not None:
            rows = np.where(own > 0, rows, np.nan)
        return derive(rows, own, block.start) if derive.fixed.options.derives_pairs else (rows, own)

    return rows_of


def _placer_for(frame: placers.Frame, run: Run) -> placers.Placer:
    return (
        placers.gower_placer(frame)
        if frame.fixed.options.method == "classical"
        else DescentPlacer(frame, run)
    )


def _place(
    frame: placers.Frame, placer: placers.Placer, new: NewObjects, rows_of: RowsOf, run: Run
) -> Projection:
    (size, dimensions), used = frame.fixed.coordinates.shape, len(frame.used)
    unit = frame.length ** (2 - POWERS.get(frame.fixed.options.weighting, 0)) * size / used

    def place_block(block: tuple[int, int]) -> tuple[Floats, Floats, Gaps]:
        rows, weights = rows_of(part := slice(*block))
        largest = np.ones(len(rows))
        if weights is not None:
            largest = weights.max(axis=1)
            weights = weights / largest[:, None]
        if rules.largest_of(rows) > 1e120 * frame.length:
            raise InputError("The new objects lie over 1e120 times the map's size away. Use one unit.")
        gaps = gaps_in(rows, frame.coordinates, part.start)
        positions, stresses = placer(rows, weights, part)
        with np.errstate(over="ignore"):
            return positions * frame.length + frame.origin, stresses * unit * largest, gaps

    positions, stresses, gaps = zip(
        *run.map(place_block, blocks(len(new.table), used, 2e5), counts=True), strict=True
    )
    if not np.isfinite(local_stress := np.concatenate(stresses)).all():
        raise InputError("The new objects' stress overflows. Use a larger unit, or smaller `weights`.")
    notices = [*new.notices, *notices_of_gaps(gaps, dimensions)]
    if not frame.spans:
        notices.append(Notice("mirror_ambiguous", MIRRORED))
    if used < size:
        notices.append(Notice("sampled", f"`local_stress` is estimated from {used} mapped objects."))
    return Projection(np.concatenate(positions), local_stress, notices, new.labels)

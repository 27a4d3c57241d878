"""Placing a batch of new objects, in blocks."""

from typing import Any

import numpy as np

from proximap.arrays import Floats
from proximap.auto import landmarks
from proximap.errors import InputError
from proximap.options import Options
from proximap.orientation import spans
from proximap.pairs.weighting import POWERS
from proximap.problem import Problem, read_coordinates
from proximap.projection import newcomers, placers
from proximap.reading import values as rules
from proximap.reading.tables import read_map
from proximap.results import Notice, Projection
from proximap.run import Listener, Run, blocks
from proximap.scoring import sample_of

MIRRORED = "The map does not span all its dimensions, so a mirror image of a new position fits as well."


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
    cloud = source.cloud if source and points is not None else None
    if points is not None and cloud is None:
        raise InputError("`points` can be placed only on a map that was made from points.", field="points")
    mapped = read_map(coordinates, "coordinates")
    if source:
        mapped = read_coordinates(mapped, "coordinates", source)
    options = source.options if source and isinstance(source.options, Options) else Options()
    new = (
        newcomers.read_points(points, cloud)
        if cloud
        else newcomers.read_distances(distances, len(mapped), options)
    )
    notices = [] if cloud else newcomers.notices_of_gaps(new, mapped)
    if not spans(mapped):
        notices.append(Notice("mirror_ambiguous", MIRRORED))

    length = float(np.ptp(mapped, axis=0).max())
    length = length if length > 1e-140 else 1.0
    # A classical map's origin matters. Any other may lie far from it, where precision would be lost.
    offset = mapped[0] * (options.method != "classical")
    with Run(threads, progress) as run:
        used, weights = np.arange(len(mapped)), None
        if cloud and source and sample_of(source):
            used, weights = landmarks.choose(cloud, options.seed, run)
            notices.append(Notice("sampled", f"`local_stress` is estimated from {len(used)} mapped objects."))
        still = placers.StillMap((mapped[used] - offset) / length, length, options)
        if not source or options.method != "classical":
            placer = placers.geometric_placer(still, source, weights, run)
        elif cloud and len(used) < len(mapped):
            placer = placers.linear_placer(still, cloud, mapped / length, new)
        else:
            placer = placers.gower_placer(still, source, additive_constant or 0.0, run)
        columns = cloud.features(cloud.points[used]) if cloud else mapped

        def place_block(block: tuple[int, int]) -> tuple[Floats, Floats]:
            part = slice(*block)
            rows = cloud.between(cloud.features(new[part]), columns) if cloud else new[part]
            if rules.largest_of(rows) > 1e120 * length:
                raise InputError("The new objects lie over 1e120 times the map's size away. Use one unit.")
            return placer(rows / length, part)

        placed = run.map(place_block, blocks(len(new), len(used), 2e5), counts=True)
    positions, stresses = map(np.concatenate, zip(*placed, strict=True))
    unit = length ** (2 - POWERS.get(options.weighting, 0)) * len(mapped) / len(used)
    return Projection(positions * length + offset, stresses * unit, notices)

"""Checking the new objects."""

from typing import Any

import numpy as np

from proximap.arrays import Floats
from proximap.cloud import Cloud
from proximap.errors import InputError
from proximap.options import Options
from proximap.orientation import spans
from proximap.reading import values as rules
from proximap.reading.tables import read_numbers, refuse_cell
from proximap.results import Notice


def read_distances(given: Any, size: int, options: Options) -> Floats:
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


def read_points(given: Any, cloud: Cloud) -> Floats:
    points = read_numbers(given, "points")
    if points.shape[1] != cloud.points.shape[1]:
        raise InputError(
            f"`points` has {points.shape[1]} features, but the mapped objects have {cloud.points.shape[1]}.",
            field="points",
        )
    cloud.check(points, None)
    return points


def notices_of_gaps(table: Floats, mapped: Floats) -> list[Notice]:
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

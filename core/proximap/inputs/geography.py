"""Rows of latitude and longitude, for metric=haversine."""

import re
from collections.abc import Sequence

import numpy as np

from proximap.arrays import Reals
from proximap.errors import InputError
from proximap.inputs.labelled import Keys
from proximap.inputs.tables import refuse_cell

WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")  # Also parts a name such as decimalLatitude.
LATITUDE = {"lat", "latitude", "y"}
LONGITUDE = {"lon", "long", "lng", "longitude", "x"}


def latitude_column(features: Keys | None) -> int:
    """Return the index of the latitude column: 0, unless the two columns' names say otherwise."""
    if not isinstance(features, list) or len(features) != 2:
        return 0
    first, second = map(_words, features)
    says_first = first & LATITUDE - {"y"} or second & LONGITUDE - {"x"}  # These outrank a mere x or y.
    return int(bool(first & LONGITUDE or second & LATITUDE) and not says_first and first != second)


def are_named_as_degrees(names: Sequence[str]) -> bool:
    """Return whether `names` are a latitude and a longitude. A mere x and y may be metres."""
    kinds = {(bool(each & LATITUDE - {"y"}), bool(each & LONGITUDE - {"x"})) for each in map(_words, names)}
    return len(names) == 2 and kinds == {(True, False), (False, True)}


def _words(name: str) -> set[str]:
    return {word.lower() for word in WORD.findall(name)}


def check_degrees(points: Reals, latitude: int, labels: Sequence[str] | None, field: str = "points") -> None:
    if points.shape[1] != 2:
        raise InputError(
            f"metric=haversine takes two columns, latitude and longitude, not {points.shape[1]}. "
            "Leave out the others (for a file, with `ignore_columns`).",
            field="points",
        )
    is_latitude = np.arange(2) == latitude
    fault = (
        "is no latitude: those lie between -90 and 90 degrees. Latitude is the first column, unless the "
        "columns have names such as lon and lat."
    )
    refuse_cell(points, lambda block: is_latitude & (np.abs(block) > 90), field, fault, labels)
    fault = "is no longitude: those lie between -360 and 360 degrees."
    refuse_cell(points, lambda block: np.abs(block) > 360, field, fault, labels)

"""The data field `features`: the names of the columns of `points`."""

from typing import Any

from proximap.errors import InputError
from proximap.inputs.labelled import Keys
from proximap.inputs.matching import places_of, taken
from proximap.inputs.names import check_unique, read_names


def named_columns(points: Any, own: Keys | None, given: Any) -> tuple[Any, Keys | None]:
    """Return `points` and the names of its columns. `own` are the names that it came with, as a DataFrame's.

    Like `labels`, the `given` names choose and order the table's own, or replace them if none is among those.
    """
    if given is None:
        return points, own
    check_unique(names := read_names(given, "features") or [], "features")
    if isinstance(own, list) and not set(own).isdisjoint(names):
        points = taken(points, places_of(own, names, "points", part="column"), 1)
    return points, names


def check_features(features: Keys | None, columns: int) -> None:
    if features is not None and len(features) != columns:
        message = f"`features` has {len(features)} names for the {columns} columns of `points`."
        raise InputError(message, field="features")

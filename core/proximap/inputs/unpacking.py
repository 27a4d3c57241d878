"""From data as a Python caller holds it to plain arrays and lists, all in the objects' order."""

from dataclasses import replace
from typing import Any

from proximap.errors import InputError, require_one
from proximap.inputs.data import DATA_FIELDS, SOURCES, Data
from proximap.inputs.kinds import KINDS, kind_of
from proximap.inputs.matching import Objects
from proximap.options import ReadingOptions

# The kinds of data read these, and the fields that describe them. Any other field is restated in terms of
# them, or has a `read` function.
BASIC_FIELDS = (
    "distances",
    "condensed",
    "pairs",
    "points",
    "labels",
    "weights",
    *(kind.field for kind in KINDS),
)


def unpacked(data: Data) -> tuple[Data, Objects]:
    """Return the data as plain arrays and lists in the objects' order, and the objects' labels.

    Plain data passes through at no cost, but for the check of a pair list's indices.
    """
    return kind_of(data := _restated(data)).unpack(data)


def count_objects(data: Data, options: ReadingOptions) -> int:
    """Return the number of objects, at little cost and before most checks.

    Args:
        data: As `prepare` takes it.
        options: They settle whether a triangle has its diagonal.
    """
    return kind_of(data := unpacked(data)[0]).size(data, options)


def _restated(data: Data) -> Data:
    require_one({name: getattr(data, name) for name in SOURCES})
    for name, declared in DATA_FIELDS.items():
        if (value := getattr(data, name)) is None:
            continue
        if declared.describes and getattr(data, declared.describes[0]) is None:
            other, parts = declared.describes
            raise InputError(f"`{name}` names the {parts} of `{other}`, and this has none.", field=name)
        if declared.restate and (others := declared.restate(value)):
            changes: dict[str, Any] = {name: None, **others}
            data = replace(data, **changes)
        elif not (declared.read or declared.describes or name in BASIC_FIELDS):
            raise TypeError(f"The data field `{name}` is declared without a function that reads it.")
    return data

"""The table of result formats. To add one, write its function in a module and give it a line here."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import orjson

from proximap_service.formats.map_csv import map_csv


@dataclass(frozen=True)
class ResultFormat:
    """`write` gives the file in blocks. `needs` are the fields that a result must have to be written so."""

    media_type: str
    write: Callable[[Any], Iterable[bytes]]
    needs: tuple[str, ...] = ()


def to_json(result: object) -> bytes:
    """Any of the core's results. orjson hands arrays that are not C-ordered to `default`."""
    return orjson.dumps(result, option=orjson.OPT_SERIALIZE_NUMPY, default=np.ndarray.tolist)


# The first is the default. A name is also the file's suffix.
RESULT_FORMATS = {
    "json": ResultFormat("application/json", lambda result: [to_json(result)]),
    "csv": ResultFormat("text/csv", map_csv, needs=("coordinates",)),
}


def formats_of(result: type) -> dict[str, ResultFormat]:
    """The formats in which this class of result can be written."""
    names = {part.name for part in fields(result)}
    return {name: each for name, each in RESULT_FORMATS.items() if names.issuperset(each.needs)}

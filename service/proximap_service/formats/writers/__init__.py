"""The table of result formats. To add one, write its function in a module and give it a line here."""

import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Any, Protocol

import numpy as np
import orjson

from proximap_service.formats.writers.map_csv import map_csv
from proximap_service.formats.writers.ordination import ordination
from proximap_service.formats.writers.statistics import statistics_csv


class Writer(Protocol):
    def __call__(self, result: Any, names: Sequence[str] | None = None) -> Iterable[bytes]:
        """Return the file in blocks. `names` are the labels of a result that has none of its own."""


@dataclass(frozen=True)
class ResultFormat:
    """A format in which results are written. `needs` are the fields that a result must have for it."""

    media_type: str
    write: Writer
    needs: tuple[str, ...] = ()
    shows_shares: bool = False  # Those of a classical map's axes, which take its `spectrum`.
    is_negotiated: bool = True  # Whether `Accept` can ask for it. Otherwise only `format` can.


def to_json(result: object) -> bytes:
    """Write any of the core's results. orjson hands arrays that are not C-ordered to `default`."""
    return orjson.dumps(result, option=orjson.OPT_SERIALIZE_NUMPY, default=np.ndarray.tolist)


def map_npy(result: Any, names: Sequence[str] | None = None) -> Iterator[bytes]:
    """Write the coordinates alone, as float64."""
    np.save(file := io.BytesIO(), np.ascontiguousarray(result.coordinates, np.float64))
    yield file.getvalue()


# The first is the default. A name is also the file's suffix.
RESULT_FORMATS = {
    "json": ResultFormat("application/json", lambda result, names=None: [to_json(result)]),
    "csv": ResultFormat("text/csv", map_csv, needs=("coordinates",)),
    "npy": ResultFormat("application/x-npy", map_npy, needs=("coordinates",)),
    "ordination": ResultFormat(
        "text/x-ordination", ordination, needs=("coordinates", "eigenvalues"), shows_shares=True
    ),
    "statistics": ResultFormat(
        "text/csv", statistics_csv, needs=("variables", "permanova", "mantel"), is_negotiated=False
    ),
}


def formats_of(result: type) -> dict[str, ResultFormat]:
    """Return the formats in which this class of result can be written."""
    names = {part.name for part in fields(result)}
    return {name: each for name, each in RESULT_FORMATS.items() if names.issuperset(each.needs)}

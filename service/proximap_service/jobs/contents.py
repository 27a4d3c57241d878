"""A job's files: JSON under the names of the HTTP API, and `.npy` arrays that can be mapped.

request.json             options, labels, groups, how a file was read, and the names of the arrays
FIELD.npy                an array; FIELD.values and .lengths if ragged; pairs.first, .second and .distance
result/embedding.json    the reply, byte for byte
result/summary.json      the same without `coordinates` and `point_stress`, which are .npy files beside it

Every later release must read what this one writes: add to the format, and rename nothing.
"""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import orjson
from numpy.lib import format as npy
from numpy.typing import NDArray

from proximap.inputs.data import Data, Pairs, Rows
from proximap.options import Options
from proximap.results import Embedding, Reading
from proximap_service.http.replies import to_json
from proximap_service.jobs.folder import REQUEST, durable

TABLES = ("distances", "condensed", "points", "weights", "initial")
REPLY = "embedding.json"


@dataclass(frozen=True)
class StoredRequest:
    """Its arrays are private memory maps: they outlive the job, and a write to them changes no file."""

    data: Data
    options: Options


def write_request(folder: Path, data: Data, options: Options) -> None:
    folder.mkdir()
    arrays = _arrays(data)
    for name, array in arrays.items():
        _write_array(folder, name, array)
    request = {"options": options, "labels": data.labels, "groups": data.groups, "arrays": list(arrays)}
    with durable(folder / REQUEST) as file:
        file.write(orjson.dumps(request | {"reading": data.reading}))


def read_request(folder: Path) -> StoredRequest:
    request = orjson.loads((folder / REQUEST).read_bytes())
    fields: dict[str, Any] = {name: _read_array(folder, name) for name in request["arrays"]}
    for name in TABLES:
        if f"{name}.values" in fields:
            fields[name] = Rows(fields.pop(f"{name}.values"), fields.pop(f"{name}.lengths"))
    if "pairs.first" in fields:
        fields["pairs"] = Pairs(*(fields.pop(f"pairs.{part}") for part in ("first", "second", "distance")))
    reading = msgspec.convert(request.get("reading"), Reading | None)
    data = Data(labels=request["labels"], groups=request["groups"], reading=reading, **fields)
    return StoredRequest(data, Options.parse(request["options"]))


def fingerprint(data: Data, options: Options, from_job: str | None) -> str:
    """What a request asks, however its JSON was spaced or ordered or its body compressed."""
    arrays = _arrays(data)
    # Defaults are left out, so that a release with a new option still knows a repeated request.
    chosen = {name: value for name, value in vars(options).items() if value != getattr(Options, name)}
    shapes = {name: array.shape for name, array in arrays.items()}
    digest = hashlib.sha256(
        orjson.dumps([from_job, chosen, data.labels, data.groups, shapes], option=orjson.OPT_SORT_KEYS)
    )
    for name in sorted(arrays):
        digest.update(arrays[name].data)
    return digest.hexdigest()


def write_result(folder: Path, embedding: Embedding) -> None:
    folder.mkdir()
    _write_array(folder, "coordinates", embedding.coordinates)
    _write_array(folder, "point_stress", embedding.point_stress)
    with durable(folder / "summary.json") as file:
        file.write(to_json(replace(embedding, coordinates=np.empty(0), point_stress=np.empty(0))))
    with durable(folder / REPLY) as file:
        file.write(to_json(embedding))


def read_result(folder: Path) -> Embedding:
    summary = msgspec.json.decode(
        (folder / "summary.json").read_bytes(), type=Embedding, dec_hook=lambda _, values: np.array(values)
    )
    return replace(
        summary,
        coordinates=_read_array(folder, "coordinates"),
        point_stress=_read_array(folder, "point_stress"),
    )


def _arrays(data: Data) -> dict[str, NDArray[Any]]:
    arrays: dict[str, Any] = {}
    for name in TABLES:
        table = getattr(data, name)
        if isinstance(table, Rows):
            arrays |= {f"{name}.values": table.values, f"{name}.lengths": table.lengths}
        elif table is not None:
            arrays[name] = table
    if pairs := data.pairs:
        arrays |= {"pairs.first": pairs.first, "pairs.second": pairs.second, "pairs.distance": pairs.distance}
    return {name: np.asarray(array, order="C") for name, array in arrays.items()}


def _write_array(folder: Path, name: str, array: NDArray[Any]) -> None:
    # Not `np.save`, whose error for a full disk has no errno.
    array = np.asarray(array, order="C")
    with durable(folder / f"{name}.npy") as file:
        npy.write_array_header_1_0(file, npy.header_data_from_array_1_0(array))
        file.write(array.data)


def _read_array(folder: Path, name: str) -> NDArray[Any]:
    return np.asarray(np.load(folder / f"{name}.npy", mmap_mode="c", allow_pickle=False))

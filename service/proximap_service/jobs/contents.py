"""A job's files: JSON under the names of the HTTP API, and `.npy` arrays that can be mapped.

request.json             options, the fields of strings, how a file was read, and the names of the arrays
FIELD.npy                an array; FIELD.values and .lengths if ragged; .first, .second, .distance if pairs,
                         with .source if they are of several sources;
                         FIELD.values, .rows and .columns if it is still to be matched by its labels
variables.json           the variables, if there are any, in the objects' order
result/embedding.json    the reply, byte for byte
result/summary.json      the same without `coordinates` and `point_stress`, which are .npy files beside it

Every later release must read what this one writes: add to the format, and rename nothing. A new option
whose default changes what was done before gets a line in `options.FORMERLY`.
"""

import hashlib
import mmap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import orjson
from numpy.typing import NDArray

from proximap.inputs.containers import Pairs, Rows, SourcePairs, Variable
from proximap.inputs.data import DATA_FIELDS, Data
from proximap.inputs.labelled import Labelled, keys_of
from proximap.inputs.metadata import variables_of
from proximap.operations.declaration import StoredRequest
from proximap.options import Options
from proximap.results import Embedding, Reading
from proximap_service.formats.writers import to_json
from proximap_service.jobs.arrays import read_array, write_array
from proximap_service.jobs.folder import REQUEST, durable
from proximap_service.jobs.mapped_strings import MappedStrings
from proximap_service.limits import Reserve, reserve_nothing

TEXT_FIELDS = [name for name, declared in DATA_FIELDS.items() if declared.shape in ("strings", "text")]
REPLY, VARIABLES = "embedding.json", "variables.json"
BLOCK_BYTES = 2**20


class _WithOptions(msgspec.Struct):
    options: dict[str, Any]


def write_request(folder: Path, data: Data, options: Options) -> None:
    folder.mkdir()
    arrays = _arrays(data)
    for name, array in arrays.items():
        write_array(folder, name, array)
    if variables := variables_of(data, options):
        with durable(folder / VARIABLES) as file:
            file.write(to_json(variables))
    texts = {name: getattr(data, name) for name in TEXT_FIELDS}
    with durable(folder / REQUEST) as file:
        file.write(
            orjson.dumps({"options": options, **texts, "arrays": list(arrays), "reading": data.reading})
        )


def read_request(folder: Path, reserve: Reserve = reserve_nothing) -> StoredRequest:
    """Read a job's stored data and options.

    Its arrays are private memory maps: they outlive the job, and a write to them changes no file.
    """
    with _mapped_json(folder / REQUEST, reserve) as text:
        request = msgspec.json.decode(text)
    values = {name: request.get(name) for name in TEXT_FIELDS} | _fields_of(folder, request["arrays"])
    values["variables"] = read_stored_variables(folder, reserve) or None
    reading = msgspec.convert(request.get("reading"), Reading | None)
    options = Options.parse(request["options"]).as_submitted(request["options"])
    return StoredRequest(Data(**values, reading=reading, is_accepted=True), options)


def view_arrays(folder: Path) -> Data:
    """Return a job's data without its texts and variables, which take time to read."""
    return Data(**_fields_of(folder, [file.stem for file in folder.glob("*.npy")]))


def _fields_of(folder: Path, names: Sequence[str]) -> dict[str, Any]:
    """Return the data fields that these stored arrays make up."""
    values: dict[str, Any] = {}
    parts: dict[str, dict[str, Any]] = {}
    for stored in names:
        name, _, part = stored.partition(".")
        if part:
            parts.setdefault(name, {})[part] = read_array(folder, stored)
        else:
            values[name] = read_array(folder, stored)
    for name in [name for name, arrays in parts.items() if "rows" in arrays]:
        arrays = parts.pop(name)
        columns = keys_of(arrays["columns"]) if "columns" in arrays else None
        values[name] = Labelled(arrays["values"], keys_of(arrays["rows"]), columns)
    for name, arrays in parts.items():
        values[name] = (SourcePairs if "source" in arrays else Pairs if "first" in arrays else Rows)(**arrays)
    return values


def read_stored_variables(folder: Path, reserve: Reserve = reserve_nothing) -> list[Variable]:
    """Read a job's variables, without the rest of its data."""
    if not (folder / VARIABLES).exists():
        return []
    with _mapped_json(folder / VARIABLES, reserve) as text:
        return msgspec.json.decode(
            text, type=list[Variable], dec_hook=lambda _, cells: np.array(cells, float)
        )


def fingerprint(data: Data, options: Options, from_job: str | None, unresolved: Sequence[Any] = ()) -> str:
    """Hash what a request asks, however its JSON was spaced or ordered or its body compressed or framed."""
    arrays = _arrays(data)
    # What is absent or at its default is left out, so that a later release still knows a repeated request.
    chosen = {name: value for name, value in vars(options).items() if value != getattr(Options, name)}
    texts = {name: getattr(data, name) for name in TEXT_FIELDS if getattr(data, name) is not None}
    labels, groups = texts.pop("labels", None), texts.pop("groups", None)
    shapes = {name: array.shape for name, array in arrays.items()}
    digest = hashlib.sha256(
        orjson.dumps(
            [from_job, chosen | texts, labels, groups, shapes, *unresolved], option=orjson.OPT_SORT_KEYS
        )
    )
    for name in sorted(arrays):
        for block in _hashed_blocks(name, arrays[name]):
            digest.update(block.data)
    if data.variables is not None:
        digest.update(to_json(data.variables))
    return digest.hexdigest()


def _hashed_blocks(name: str, array: NDArray[Any]) -> Iterator[NDArray[Any]]:
    """Yield an array in blocks for hashing, with float32 widened to float64 except in points.

    A mapped file stays float32 where the same numbers in any other body are read as float64.
    """
    if array.dtype == np.float32 and DATA_FIELDS[name.partition(".")[0]].limit != "points":
        cells = array.ravel()
        for start in range(0, len(cells), BLOCK_BYTES // 8):
            yield cells[start : start + BLOCK_BYTES // 8].astype(np.float64)
    else:
        yield array


def write_result(folder: Path, embedding: Embedding) -> None:
    folder.mkdir()
    write_array(folder, "coordinates", embedding.coordinates)
    write_array(folder, "point_stress", embedding.point_stress)
    with durable(folder / "summary.json") as file:
        file.write(to_json(replace(embedding, coordinates=np.empty(0), point_stress=np.empty(0))))
    with durable(folder / REPLY) as file:
        file.write(to_json(embedding))


def read_result(folder: Path, reserve: Reserve = reserve_nothing) -> Embedding:
    with _mapped_json(folder / "summary.json", reserve) as text:
        return _result_of(text, folder)


def view_result(folder: Path) -> Embedding:
    """Read a stored result for display.

    Its labels and groups stay in the file, and are sequences but not lists.
    """
    with (folder / "summary.json").open("rb") as file:
        text = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    parts = msgspec.json.decode(text, type=dict[str, msgspec.Raw])
    strings: dict[str, Any] = {}
    for name in ("labels", "groups"):
        encoded = msgspec.json.decode(parts[name], type=list[msgspec.Raw] | None)
        strings[name], parts[name] = encoded and MappedStrings(encoded), msgspec.Raw(b"null")
    return replace(_result_of(msgspec.json.encode(parts), folder), **strings)


def _result_of(text: bytes | mmap.mmap, folder: Path) -> Embedding:
    summary = msgspec.json.decode(text, type=Embedding, dec_hook=lambda _, values: np.array(values))
    return replace(
        summary,
        options=summary.options.as_submitted(msgspec.json.decode(text, type=_WithOptions).options),
        coordinates=read_array(folder, "coordinates"),
        point_stress=read_array(folder, "point_stress"),
    )


@contextmanager
def _mapped_json(path: Path, reserve: Reserve) -> Iterator[mmap.mmap]:
    """Map a JSON file, after reserving the memory that its strings will take once decoded.

    Labels can make the file hundreds of megabytes.
    """
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text:
        while block := file.read(BLOCK_BYTES):
            # Python stores a string at the width of its widest character, with a header of about 64 bytes.
            width = 1 if block.isascii() else 4 if b"\xf0" in block else 2
            reserve(width * len(block) + 32 * block.count(b'"'))
        yield text


def _arrays(data: Data) -> dict[str, NDArray[Any]]:
    arrays: dict[str, Any] = {}
    for name in DATA_FIELDS:
        if isinstance(value := getattr(data, name), Rows | Pairs):
            arrays |= {f"{name}.{part}": array for part, array in vars(value).items()}
        elif isinstance(value, Labelled):
            arrays |= {f"{name}.values": value.values, f"{name}.rows": value.rows}
            arrays |= {} if value.columns is None else {f"{name}.columns": value.columns}
        elif value is not None and name not in (*TEXT_FIELDS, "variables"):
            arrays[name] = value
    return {name: np.asarray(array, order="C") for name, array in arrays.items()}

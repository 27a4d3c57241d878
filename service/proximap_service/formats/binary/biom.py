"""BIOM tables: version 1, which is JSON, and version 2, which is HDF5. Samples are the objects.

The biom-format package is not used: it loads a table before its size is known, and follows links out of it.
"""

import io
import math
import re
from codecs import BOM_UTF8
from typing import Any, BinaryIO, Literal

import msgspec
import numpy as np

from proximap.arrays import Floats
from proximap.errors import InputError
from proximap.inputs.data import Data
from proximap_service.formats.budget import Budget
from proximap_service.formats.errors import UnreadableError, UnsupportedError
from proximap_service.formats.json.numbers import read_table
from proximap_service.formats.json.stream import JsonStream
from proximap_service.formats.named.biom import compared_as_counts
from proximap_service.formats.options import FileOptions
from proximap_service.formats.result import FileData
from proximap_service.formats.streams import peek

HDF5 = b"\x89HDF\r\n\x1a\n"
# The keys may come in any order. No request has one of these.
JSON_KEY = re.compile(
    rb'"(?:format_url|generated_by|matrix_type|matrix_element_type)"\s*:'
    rb'|"format"\s*:\s*"Biological Observation|"(?:rows|columns)"\s*:\s*\[\s*\{'
)
BUILT_IN_FILTERS = {1, 2, 3, 32000}  # gzip, shuffle, a checksum, and h5py's lzf. Others would load plugins.
IDS_AT_ONCE = 1024
MOST_RANKS = 50


class _Entry(msgspec.Struct, gc=False):
    id: str | int
    metadata: Any = None


class _JsonTable(msgspec.Struct):
    rows: list[_Entry]
    columns: list[_Entry]
    matrix_type: Literal["sparse", "dense"]
    data: msgspec.Raw


def is_json_biom(file: BinaryIO) -> bool:
    """Tell whether the file is a JSON object with a key that only BIOM has."""
    head = peek(file, 1024).removeprefix(BOM_UTF8)
    return head.lstrip().startswith(b"{") and JSON_KEY.search(head) is not None


def read_json_biom(file: BinaryIO, options: FileOptions, budget: Budget, _charset: str | None) -> FileData:
    """Read a sparse or dense BIOM 1 table as the samples' counts."""
    _check_options(options)
    budget.reserve(2 * file.seek(0, io.SEEK_END))
    file.seek(0)
    try:
        table = msgspec.json.decode(file.read().removeprefix(BOM_UTF8), type=_JsonTable)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise _damaged(str(error)) from None
    features, samples = ([str(entry.id) for entry in side] for side in (table.rows, table.columns))
    _check_shape(len(samples), len(features), options, budget)
    budget.take_labels(features, lambda row: f"of observation {row + 1}")
    budget.take_labels(samples, lambda column: f"of sample {column + 1}")
    stream = JsonStream(io.BytesIO(table.data), budget.limits.label_length, budget.reserve)
    if not stream.opens("data", b"["):
        raise _damaged("`data` is null")
    data = read_table(stream, "data", lambda rows, width: None)
    shape = (len(features), len(samples))
    ranks = [
        entry.metadata.get("taxonomy") if isinstance(entry.metadata, dict) else None for entry in table.rows
    ]
    taxonomy = _lineages(ranks, budget)
    if table.matrix_type == "dense":
        if getattr(data, "shape", None) != shape:
            raise _damaged("`data` must have a row for each observation, with a value for each sample")
        return _table(np.transpose(data), samples, features, taxonomy, options)  # type: ignore[arg-type]
    if not isinstance(data, np.ndarray) or (len(data) and data.shape[1] != 3):
        raise _damaged("each entry of `data` must be a row, a column and a value")
    feature, sample, values = data.reshape(-1, 3).T
    return _table(_dense(sample, feature, values, shape[::-1]), samples, features, taxonomy, options)


def read_hdf5_biom(file: BinaryIO, options: FileOptions, budget: Budget, _charset: str | None) -> FileData:
    """Read a BIOM 2 table as the samples' counts."""
    import h5py

    _check_options(options)
    try:
        with h5py.File(file, "r") as root:
            if not {"sample", "observation"} <= set(root):
                raise UnsupportedError("This HDF5 file is no BIOM table. Save it as CSV, Parquet or .npy.")
            ids = [_dataset(root, f"{side}/ids", budget) for side in ("sample", "observation")]
            shape = (len(ids[0]), len(ids[1]))
            _check_shape(*shape, options, budget)
            samples, features = (_ids(dataset, budget) for dataset in ids)
            values, indices, starts = (
                _numbers(_dataset(root, f"sample/matrix/{name}", budget), math.prod(shape) + 1, budget)
                for name in ("data", "indices", "indptr")
            )
            taxonomy = _stored_lineages(root, len(features), budget)
            if len(starts) != len(samples) + 1 or not starts[-1] - starts[0] == len(values) == len(indices):
                raise _damaged("the parts of its matrix differ in length")
            rows = np.repeat(np.arange(len(samples)), np.diff(starts.astype(np.int64)))
    except InputError:
        raise
    except (OSError, LookupError, ValueError, TypeError, RuntimeError, OverflowError):
        raise UnreadableError("The BIOM or HDF5 file is damaged or cut short.") from None
    return _table(_dense(rows, indices, values, shape), samples, features, taxonomy, options)


def _check_options(options: FileOptions) -> None:
    """Refuse the options that mean nothing for BIOM."""
    options.refuse_all_but(("input", "objects_in"), "a BIOM table")


def _check_shape(samples: int, features: int, options: FileOptions, budget: Budget) -> None:
    """Refuse a table that is empty, or over a limit as the dense one that it becomes."""
    if not samples or not features:
        raise InputError(
            f"The BIOM table is empty: it has {samples:,} samples and {features:,} observations."
        )
    budget.check_objects(features if options.objects_in == "rows" else samples, points=True)
    budget.take(8 * samples * features)


def _stored_lineages(root: Any, count: int, budget: Budget) -> list[str] | None:
    """Read the observations' taxonomy, if the file has one in the usual form. A map needs none."""
    try:
        dataset = _dataset(root, "observation/metadata/taxonomy", budget, most_axes=2)
    except (UnreadableError, UnsupportedError):
        return None
    is_usual = len(dataset) == count and dataset.dtype.kind in "OS" and dataset.size <= MOST_RANKS * count
    return _lineages(dataset.asstr("utf-8", "replace")[:].tolist(), budget) if is_usual else None


def _lineages(ranks: list[Any], budget: Budget) -> list[str] | None:
    """Join each observation's ranks, which may be one text already. None if no observation has any."""
    lists = ([each] if isinstance(each, str) else each if isinstance(each, list) else [] for each in ranks)
    lineages = [";".join(rank for rank in each if isinstance(rank, str)) for each in lists]
    budget.take_labels(lineages, lambda row: f"in the taxonomy of observation {row + 1}")
    return lineages if any(lineages) else None


def _dataset(root: Any, path: str, budget: Budget, most_axes: int = 1) -> Any:
    """Return the dataset at `path`, if it lies wholly inside the file and needs no plugin."""
    import h5py

    node = root
    for name in path.split("/"):
        link = node.get(name, getlink=True) if isinstance(node, h5py.Group) else None
        if link is None:
            raise _damaged(f"it has no `{path}`")
        if not isinstance(link, h5py.HardLink):
            raise UnsupportedError(f"In the BIOM table, `{path}` is a link. Links are never followed.")
        node = node[name]
    if not isinstance(node, h5py.Dataset):
        raise _damaged(f"`{path}` is no list")
    # This comes first: merely asking for a virtual dataset's shape may open its sources.
    if node.is_virtual or node.external:
        raise UnsupportedError(f"In the BIOM table, `{path}` is stored in another file, which is never read.")
    if not 1 <= node.ndim <= most_axes:
        raise _damaged(f"`{path}` is no list")
    properties = node.id.get_create_plist()
    if not BUILT_IN_FILTERS.issuperset(
        properties.get_filter(at)[0] for at in range(properties.get_nfilters())
    ):
        raise UnsupportedError(f"In the BIOM table, `{path}` has an unusual compression. Use gzip.")
    budget.check(
        node.dtype.itemsize * max(node.size, math.prod(node.chunks or [0]))
    )  # A chunk is unpacked whole.
    return node


def _ids(dataset: Any, budget: Budget) -> list[str]:
    """Read a dataset of ids in blocks, within the limits on labels."""
    ids: list[str] = []
    texts = dataset.asstr("utf-8")
    while len(ids) < len(dataset):
        block = texts[len(ids) : len(ids) + IDS_AT_ONCE].tolist()
        budget.take_labels(block, lambda index: f"at index {len(ids) + index} of `{dataset.name[1:]}`")
        ids.extend(block)
    return ids


def _numbers(dataset: Any, most: int, budget: Budget) -> Any:
    """Read a dataset of at most `most` numbers."""
    if dataset.dtype.kind not in "iuf" or dataset.size > most:
        raise _damaged(f"`{dataset.name[1:]}` does not fit the table")
    budget.reserve(16 * dataset.size)
    return dataset[:]


def _dense(rows: Any, columns: Any, values: Any, shape: tuple[int, int]) -> Floats:
    """Build a dense table from entries. Those of one cell are added up."""
    for places, count in zip((rows, columns), shape, strict=True):
        if not ((places >= 0) & (places < count) & (places == np.floor(places))).all():
            raise _damaged("an entry lies outside the table")
    cells = rows.astype(np.int64) * shape[1] + columns.astype(np.int64)
    return np.bincount(cells, values, math.prod(shape)).astype(np.float64, copy=False).reshape(shape)


def _table(
    counts: Floats, samples: list[str], features: list[str], taxonomy: list[str] | None, options: FileOptions
) -> FileData:
    """Return counts, a row for each sample, as points. `objects_in=rows` maps the observations instead."""
    if options.objects_in == "rows":
        counts, samples, features, taxonomy = counts.T, features, samples, None
    data = Data(points=np.ascontiguousarray(counts), labels=samples, taxonomy=taxonomy)
    return compared_as_counts(FileData(data, "biom", features=features), options.objects_in != "rows")


def _damaged(fault: str) -> UnreadableError:
    """Return the refusal of a table that breaks the format."""
    return UnreadableError(f"The BIOM table is damaged: {fault}.")

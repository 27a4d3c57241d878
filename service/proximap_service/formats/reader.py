"""The entry point: tells what kind of file it has, and hands it to the reader for that kind."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

import numpy as np

from proximap import Data, InputError, Reading, Rows
from proximap.inputs.containers import objects_of
from proximap_service.formats.binary.biom import HDF5, is_json_biom, read_hdf5_biom, read_json_biom
from proximap_service.formats.binary.npz import NPY, is_numpy, read_numpy
from proximap_service.formats.binary.qiime import read_artifact
from proximap_service.formats.budget import Budget
from proximap_service.formats.general import read_table
from proximap_service.formats.graphs import GRAPH_TYPES, is_graph, read_graph
from proximap_service.formats.named import read_announced
from proximap_service.formats.opening import SIGNATURE_BYTES, open_table
from proximap_service.formats.options import FileOptions
from proximap_service.formats.ordination import ORDINATION, is_ordination, read_ordination
from proximap_service.formats.preferences import as_for_points, as_preferences
from proximap_service.formats.result import FileData
from proximap_service.formats.sheets import read_sheets
from proximap_service.formats.sources.archives import ZIP, archive_kind
from proximap_service.formats.sources.lines import LISTED_CHARACTERS, MOST_LISTED
from proximap_service.formats.streams import peek
from proximap_service.limits import Limits, Reserve, reserve_nothing

TABLE_TYPES = (
    r"text/(?!html|xml).+|application/((x-)?([ct]sv|parquet|feather)|vnd\.ms-excel.*"
    r"|vnd\.openxmlformats-officedocument\.spreadsheetml\.sheet|vnd\.apache\.(parquet|arrow\.(file|stream)))"
)


@dataclass(frozen=True)
class InputFormat:
    """A kind of file that holds data.

    Attributes:
        signatures: What such a file starts with. Empty bytes stand for any file.
        media_types: A pattern for the values of Content-Type under which it is sent.
        read: Reads a seekable file. Its last argument is the text encoding that the sender declared.
        confirms: Looks closer, where other files may start so too.
    """

    signatures: tuple[bytes, ...]
    media_types: str
    read: Callable[[BinaryIO, FileOptions, Budget, str | None], FileData]
    confirms: Callable[[BinaryIO], bool] = lambda file: True


def read_file(
    file: BinaryIO,
    options: FileOptions,
    limits: Limits,
    charset: str | None = None,
    reserve: Reserve = reserve_nothing,
    spool_dir: Path | None = None,
) -> FileData:
    """Read a seekable file that is not gzipped. It is left open, and the result does not refer to it.

    `charset` is the encoding that the file's sender declared.
    """
    start = peek(file, SIGNATURE_BYTES)
    known = next(each for each in INPUT_FORMATS if start.startswith(each.signatures) and each.confirms(file))
    file.seek(0)
    budget = Budget(limits, reserve, spool_dir)
    if options.input == "preferences":
        found = as_preferences(known.read(file, as_for_points(options), budget, charset))
    else:
        found = known.read(file, options, budget, charset)
    if options.input == "edges" and found.data.edges is None:
        raise InputError(
            f"This {found.format} file holds no list of edges. Leave out input=edges.", field="input"
        )
    ignored = [name[:LISTED_CHARACTERS] for name in found.ignored_columns[:MOST_LISTED]]
    reading = Reading(
        found.format, found.encoding, _objects(found.data), found.label_column, ignored, found.skipped_lines
    )
    return replace(found, data=replace(found.data, reading=reading, features=_features(found)))


def _read_table(file: BinaryIO, options: FileOptions, budget: Budget, charset: str | None) -> FileData:
    if options.input == "sources":
        if options.source_column is None:
            return read_sheets(file, options, budget)
        options = replace(options, input="distances")
    text = open_table(file, options, budget, charset)
    options = replace(options, sheet=None)
    found = read_announced(text, options) or read_table(text, options)
    encoding = None if text.kind else text.encoding
    return replace(
        found, format=text.kind or found.format, encoding=encoding, skipped_lines=sorted(text.skipped)
    )


# The first that fits a file reads it. Text formats that name themselves have their own table, in `named`.
INPUT_FORMATS = (
    InputFormat((NPY, ZIP), r"application/(x-)?(npy|npz|numpy|zip(-compressed)?)", read_numpy, is_numpy),
    InputFormat((ZIP,), r"application/(x-)?qza", read_artifact, lambda file: archive_kind(file) == "qza"),
    InputFormat((HDF5,), r"application/(x-)?hdf5?", read_hdf5_biom),
    InputFormat((b"",), r"application/(x-)?biom", read_json_biom, is_json_biom),
    InputFormat((b"",), GRAPH_TYPES, read_graph, is_graph),
    InputFormat(ORDINATION, r"text/x-ordination", read_ordination, is_ordination),
    InputFormat((b"",), TABLE_TYPES, _read_table),
)


def _features(found: FileData) -> Sequence[str] | None:
    """Names that repeat or are lacking cannot match columns, and are no reason to refuse a table."""
    names = found.features
    return names if names and all(names) and len(set(names)) == len(names) else found.data.features


def _objects(data: Data) -> int:
    """For a triangle without labels the core corrects this, once it knows whether there is a diagonal."""
    if data.labels is not None:
        return len(data.labels)
    if data.sources is not None:
        return int((*np.shape(data.sources), 0)[1])
    if data.preferences is not None:
        return int(np.atleast_2d(np.asarray(data.preferences)).shape[1])
    if data.condensed is not None:
        return objects_of(np.size(data.condensed))
    table = data.points if data.distances is None else data.distances
    return len(table.lengths) if isinstance(table, Rows) else len(np.atleast_1d(np.asarray(table)))

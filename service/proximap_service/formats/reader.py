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
from proximap_service.formats.graphs import GRAPH_TYPES, is_graph, read_graph
from proximap_service.formats.named import read_announced
from proximap_service.formats.napping import read_napping
from proximap_service.formats.opening import SIGNATURE_BYTES, open_table
from proximap_service.formats.options import FileOptions
from proximap_service.formats.ordination import ORDINATION, is_ordination, read_ordination
from proximap_service.formats.preferences import as_for_points, as_preferences
from proximap_service.formats.result import FileData
from proximap_service.formats.sheets import read_sheets
from proximap_service.formats.sources.archives import ZIP, archive_kind
from proximap_service.formats.sources.source import LISTED_CHARACTERS, MOST_LISTED
from proximap_service.formats.streams import peek
from proximap_service.formats.tables import read_table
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
    ignored = found.ignored_columns + [column.name for column in found.columns if column.role == "ignored"]
    reading = Reading(
        format=found.format,
        encoding=found.encoding,
        objects=_objects(found.data),
        label_column=found.label_column,
        ignored_columns=[name[:LISTED_CHARACTERS] for name in ignored[:MOST_LISTED]],
        skipped_lines=found.skipped_lines,
        delimiter=found.delimiter,
        decimal=found.decimal,
        header_line=found.header_line,
        skipped_numbers=found.skipped_numbers,
        given_options=options.spelled(),
    )
    return replace(found, data=replace(found.data, reading=reading, features=_features(found)))


def _read_table(file: BinaryIO, options: FileOptions, budget: Budget, charset: str | None) -> FileData:
    """Read text, a workbook, Parquet or Arrow: by the format that it names, or else by its layout."""
    if options.input == "sources" and options.source_column is not None:
        options = replace(options, input="distances")
    if options.input == "sources" and archive_kind(file) == "xlsx" and options.sheet is None:
        return read_sheets(file, options, budget)
    source = open_table(file, options, budget, charset)
    options = replace(options, sheet=None)
    if options.input == "sources":
        found = read_napping(source, options)
    else:
        found = read_announced(source, options) or read_table(source, options)
    return replace(
        found,
        format=source.kind or found.format,
        encoding=source.encoding,
        skipped_lines=sorted(source.skipped),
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
    """Return the features' names, unless some repeat or are lacking, and so cannot match columns."""
    names = found.features
    return names if names and all(names) and len(set(names)) == len(names) else found.data.features


def _objects(data: Data) -> int:
    """Count the objects. For a triangle without labels the core corrects this, once it knows its diagonal."""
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

"""NumPy files: one array, or an archive of arrays that are named as the fields of a request."""

import io
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import IO, Any

import numpy as np

from proximap import index_pairs
from proximap.errors import InputError, listed, quoted
from proximap.inputs.containers import Pairs, Variable
from proximap.inputs.data import DATA_FIELDS, Data
from proximap.inputs.edges import as_edges
from proximap.inputs.fields import NUMERIC_SHAPES, PAIR_SHAPES, DataField
from proximap.inputs.pair_forms import COLUMNS
from proximap.inputs.variables import check_variable_count
from proximap_service.formats.binary.npy import StoredArray
from proximap_service.formats.budget import Budget
from proximap_service.formats.errors import UnsupportedError
from proximap_service.formats.options import FileOptions
from proximap_service.formats.result import FileData
from proximap_service.formats.sources.archives import archive_kind, opened_archive
from proximap_service.formats.streams import peek

NPY = b"\x93NUMPY"
UNNAMED = "arr_0"  # What numpy calls an array that was saved without a name.
BY_AXES = {1: "condensed", 2: "distances", 3: "sources"}
ANY_NAME = "NAME"  # Each variable is an array of its own, such as `variables.pH`.


def is_numpy(file: IO[bytes]) -> bool:
    """Tell whether the file is an .npy, or an archive of no other known kind."""
    return peek(file, len(NPY)) == NPY or archive_kind(file) == "npz"


def read_numpy(file: IO[bytes], options: FileOptions, budget: Budget, _charset: str | None) -> FileData:
    """Read an .npy or .npz as data. An array without a name is what `input` and its axes say."""
    options.refuse_all_but(("input", "objects_in"), "a NumPy file")
    kind = "npy" if peek(file, len(NPY)) == NPY else "npz"
    with _opened(file, _array_names(DATA_FIELDS), budget) as arrays:
        if options.input == "edges":
            if UNNAMED in arrays:
                edges, labels = as_edges(arrays[UNNAMED].numbers(), None)
                budget.check_objects(edges.size, points=True)
                return FileData(
                    Data(edges=Pairs(edges.first, edges.second, edges.distance), labels=labels), kind
                )
            renamed = dict(zip(COLUMNS, _pair_arrays("edges"), strict=True))
            arrays = {renamed.get(name, name): array for name, array in arrays.items()}
        axes = len(arrays[UNNAMED].shape) if UNNAMED in arrays else 2
        _name_unnamed(arrays, BY_AXES[axes] if options.input == "distances" else options.input)
        if "points" not in arrays:
            options.check_objects_in()
        elif options.objects_in == "columns":
            arrays["points"].transpose()
        return FileData(Data(**_values(arrays, DATA_FIELDS, budget)), kind)


def read_arrays(
    file: IO[bytes], fields: Mapping[str, DataField], unnamed: str, budget: Budget
) -> dict[str, Any]:
    """Read those `fields` that a NumPy file holds. An array without a name is the field `unnamed`."""
    with _opened(file, _array_names(fields), budget) as arrays:
        _name_unnamed(arrays, unnamed)
        return _values(arrays, fields, budget)


def _array_names(fields: Mapping[str, DataField]) -> list[str]:
    """List the names that arrays may have, for these fields."""
    names: list[str] = []
    for name, declared in fields.items():
        if declared.shape in PAIR_SHAPES:
            names += _pair_arrays(name)
        elif declared.shape == "variables":
            names.append(f"{name}.{ANY_NAME}")
        elif declared.shape in (*NUMERIC_SHAPES, "tables", "strings"):
            names.append(name)
    return names


def _pair_arrays(name: str) -> list[str]:
    """Name the three arrays of a field of pairs. Those of `pairs` itself have no prefix."""
    return [column if name == "pairs" else f"{name}.{column}" for column in COLUMNS]


def _name_unnamed(arrays: dict[str, StoredArray], name: str) -> None:
    """Give `name` to the array without one, unless another array has it."""
    if (unnamed := arrays.pop(UNNAMED, None)) and arrays.setdefault(name, unnamed) is not unnamed:
        raise InputError(f"Beside `{name}`, the .npz has an array without a name. Name or remove it.")


@contextmanager
def _opened(file: IO[bytes], names: Sequence[str], budget: Budget) -> Iterator[dict[str, StoredArray]]:
    """Open the arrays of an .npy or .npz by name, reading only their headers."""
    size = file.seek(0, io.SEEK_END)
    if peek(file, len(NPY)) == NPY:
        yield {UNNAMED: StoredArray(file, size, "the .npy file", budget)}
        return
    with opened_archive(file, ".npz file") as archive, ExitStack() as streams:
        yield {
            name: StoredArray(
                streams.enter_context(archive.open(entry)), entry.file_size, f"`{name}`", budget
            )
            for name, entry in _entries(archive, names).items()
        }


def _entries(archive: zipfile.ZipFile, known: Sequence[str]) -> dict[str, zipfile.ZipInfo]:
    """Return an archive's members by array name. Refuse other kinds of archive, and unknown names."""
    names = archive.namelist()
    if "mimetype" in names and "content.xml" in names:
        raise UnsupportedError("This is an OpenDocument file, such as .ods. Save the sheet as .xlsx.")
    if "xl/workbook.bin" in names:
        raise UnsupportedError("This is a binary Excel workbook, .xlsb. Save it as .xlsx.")
    if "Index/Document.iwa" in names:
        raise UnsupportedError("This is a document of Apple's Numbers or Pages. Export the table as .xlsx.")
    if "[Content_Types].xml" in names or "mimetype" in names:
        raise UnsupportedError("This Office file is not an .xlsx workbook. Save the sheet as one, or as CSV.")
    if not all(name.endswith(".npy") for name in names):
        raise UnsupportedError("This ZIP archive is not an .npz. Send the file inside it, plain or gzipped.")
    entries = {entry.filename.removesuffix(".npy"): entry for entry in archive.infolist()}
    for name in entries:
        if name not in (*known, UNNAMED) and f"{name.partition('.')[0]}.{ANY_NAME}" not in known:
            raise InputError(f"Unknown array {quoted(name)}. Name the arrays among: {', '.join(known)}.")
    return entries


def _values(
    arrays: dict[str, StoredArray], fields: Mapping[str, DataField], budget: Budget
) -> dict[str, Any]:
    """Read the arrays as the values of their fields, once all sizes are within the limits."""
    whole = {name: array for name, array in arrays.items() if name in fields}
    for name, array in whole.items():  # All sizes are checked before any array is read.
        if fields[name].shape == "vector_or_table":
            continue
        if len(array.shape) == 3 and fields[name].shape != "tables":
            raise InputError(f"`{name}` must have one or two axes. Only `sources` has three.", field=name)
        # The middle one of three axes counts the objects, whether the sources come first or last.
        budget.limits.check_field(
            fields[name].limit, *(array.shape[1:2] if len(array.shape) == 3 else array.shape)
        )
    values: dict[str, Any] = {
        name: array.labels()
        if fields[name].shape == "strings"
        else array.numbers(narrow=fields[name].limit == "points")
        for name, array in whole.items()
    }
    for name, declared in fields.items():
        if declared.shape in PAIR_SHAPES and not arrays.keys().isdisjoint(_pair_arrays(name)):
            values[name], values["labels"] = _pairs(arrays, name, values.get("labels"), budget)
        elif declared.shape == "variables" and (variables := _variables(arrays, name, budget)):
            values[name] = variables
    return values


def _variables(arrays: dict[str, StoredArray], field: str, budget: Budget) -> list[Variable]:
    """Read each array named `field.NAME` as a variable: categories if it is text, else numbers."""
    variables = []
    for key, array in arrays.items():
        if (name := key.removeprefix(f"{field}.")) != key:
            budget.limits.check_rows(array.shape[0])
            if array.is_text:
                variables.append(Variable(name, categories=list(array.labels())))
            else:
                variables.append(Variable(name, numbers=array.numbers()))
            check_variable_count(len(variables))
    return variables


def _pairs(
    arrays: dict[str, StoredArray], field: str, labels: list[str] | None, budget: Budget
) -> tuple[Pairs, list[str]]:
    """Read a field's pairs by index, and the labels that they index. Edges may lack lengths."""
    names, are_edges = _pair_arrays(field), field == "edges"
    needed = names[:2] if are_edges and names[2] not in arrays else names
    if not arrays.keys() >= set(needed) or len({arrays[name].shape for name in needed}) > 1:
        raise InputError(f"{field.title()} need the arrays {listed(needed)}, all of one length.")
    first, second = (arrays[name].labels() for name in names[:2])
    distance = arrays[names[2]].numbers() if names[2] in arrays else np.ones(len(first))
    pairs, labels = index_pairs(first, second, distance, labels, field)
    budget.check_objects(len(labels), points=are_edges)
    return pairs, labels

"""A sheet of an Excel .xlsx workbook, read by calamine."""

import posixpath
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from string import ascii_uppercase, digits
from typing import Any, BinaryIO
from xml.etree import ElementTree
from zipfile import ZipFile

from proximap.errors import InputError, quoted
from proximap_service.formats.budget import Budget
from proximap_service.formats.errors import UnreadableError
from proximap_service.formats.options import FileOptions
from proximap_service.formats.sources.archives import WORKBOOK, opened_archive
from proximap_service.formats.sources.cells import is_whole

RELATIONS = "xl/_rels/workbook.xml.rels"
BLOCK_BYTES = 1 << 20
CELL_BYTES = 96  # calamine holds each cell in a list, and then in a dense range.
MOST_NAMED = 20
# The name, such as B7, of a cell that is not a mere format: its tag is followed by a value or a formula.
FILLED_CELL = re.compile(rb' r="([A-Z]++\d++)"[^>]*+><(?:\w++:)?[vif]')
VALUE = re.compile(rb"</(?:\w+:)?(?:v|is|f)>")
UNCALCULATED = re.compile(rb'<c r="(\w++)"(?![^>]* t="str")[^>]*+><f[^<]*+(?:</f>)?(?:<v ?/>|<v></v>)?</c>')


@dataclass(frozen=True)
class _Sheet:
    name: str
    path: str
    is_hidden: bool


@dataclass(frozen=True)
class SheetCells:
    """The cells of a sheet from A1 on: floats, strings, truth values, dates, times and calamine's errors."""

    name: str
    rows: Iterator[list[Any]]
    hidden_columns: frozenset[int] = frozenset()  # From 0.


def open_workbook(file: BinaryIO, options: FileOptions, budget: Budget) -> SheetCells:
    return next(_open(file, options, budget, lambda archive: [_chosen(archive, options.sheet)]))


def open_sheets(file: BinaryIO, options: FileOptions, budget: Budget) -> Iterator[SheetCells]:
    """Open each sheet that is visible and holds something."""
    return _open(file, options, budget, _shown)


def _open(
    file: BinaryIO, options: FileOptions, budget: Budget, choose: Callable[[ZipFile], list[_Sheet]]
) -> Iterator[SheetCells]:
    options.refuse(("encoding", "delimiter"), "a workbook")
    with opened_archive(file, "workbook") as archive:
        budget.hold(sum(entry.file_size for entry in archive.infolist()))
        sheets = [(sheet, _check_cells(archive, sheet, budget)) for sheet in choose(archive)]
    for sheet, has_merged_cells in sheets:
        yield SheetCells(sheet.name, _rows(file, sheet.name, has_merged_cells))


def _chosen(archive: ZipFile, wanted: str | None) -> _Sheet:
    """The sheet with that name or number, or else the only one that is visible and holds something."""
    sheets = _shown(archive) if wanted is None else _sheets(archive)
    if wanted is None:
        if len(sheets) == 1:
            return sheets[0]
        fault = "The workbook has several sheets"
    else:
        for sheet in sheets:
            if sheet.name.strip().casefold() == wanted.strip().casefold():
                return sheet
        if is_whole(wanted) and 1 <= int(wanted) <= len(sheets):
            return sheets[int(wanted) - 1]
        fault = f"The workbook has no sheet {quoted(wanted)}"
    names = ", ".join(quoted(sheet.name) for sheet in sheets[:MOST_NAMED])
    hint = " If each is the matrix of one source, pass input=sources." if wanted is None else ""
    raise InputError(f"{fault}. Name one with `sheet`: {names}.{hint}", field="sheet")


def _shown(archive: ZipFile) -> list[_Sheet]:
    if not (
        filled := [sheet for sheet in _sheets(archive) if any(map(VALUE.search, _blocks(archive, sheet)))]
    ):
        raise UnreadableError("The workbook is empty.")
    return [sheet for sheet in filled if not sheet.is_hidden] or filled


def _sheets(archive: ZipFile) -> list[_Sheet]:
    members = {name.lower(): name for name in archive.namelist()}
    sheets = []
    try:
        relations = ElementTree.fromstring(archive.read(RELATIONS))
        targets = {relation.attrib["Id"]: relation.attrib["Target"] for relation in relations}
        for sheet in ElementTree.fromstring(archive.read(WORKBOOK)).iterfind("{*}sheets/{*}sheet"):
            given = {name.rpartition("}")[2]: value for name, value in sheet.items()}
            path = posixpath.normpath(posixpath.join("/xl", targets[given["id"]]))[1:]
            is_hidden = given.get("state", "visible") != "visible"
            sheets.append(_Sheet(given["name"], members[path.lower()], is_hidden))
    except (ElementTree.ParseError, LookupError):
        raise UnreadableError("The workbook's list of sheets is damaged. Save it again.") from None
    return sheets


def _blocks(archive: ZipFile, sheet: _Sheet) -> Iterator[bytes]:
    """The sheet's XML. Blocks overlap, so that each cell's tag is whole in one."""
    with archive.open(sheet.path) as stream:
        block = b""
        while following := stream.read(BLOCK_BYTES):
            yield (block := block[-1024:] + following)


def _check_cells(archive: ZipFile, sheet: _Sheet, budget: Budget) -> bool:
    """Count the range up to the last cell, which calamine allocates. Returns whether any are merged."""
    height = width = 0
    has_merged_cells = False
    for block in _blocks(archive, sheet):
        if cells := b" ".join(FILLED_CELL.findall(block)):
            width = max(width, *map(_column_number, set(cells.translate(None, digits.encode()).split())))
            height = max(height, *map(int, set(cells.translate(None, ascii_uppercase.encode()).split())))
        budget.check(8 * height * width, f"the sheet's range of {height:,} rows and {width:,} columns")
        if b"<f" in block and (formula := UNCALCULATED.search(block)):
            raise InputError(
                f"The formula in cell {formula[1].decode()} has no saved value. Open the workbook in a "
                "spreadsheet, and save it again."
            )
        has_merged_cells = has_merged_cells or b"mergeCell" in block
    budget.reserve(CELL_BYTES * height * width)
    return has_merged_cells


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(letters[:-9:-1]))


def _rows(file: BinaryIO, name: str, has_merged_cells: bool) -> Iterator[list[Any]]:
    """From A1. Cells that are merged down a column all get the value that they show."""
    from python_calamine import CalamineError, CalamineWorkbook

    file.seek(0)
    try:
        with CalamineWorkbook.from_filelike(file) as workbook:
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=has_merged_cells)
    except (CalamineError, OSError):
        raise UnreadableError("The workbook is damaged. Save it again.") from None
    if sheet.end is None:
        raise UnreadableError(f"The sheet {quoted(name)} is empty.")
    spans: dict[int, list[tuple[int, int]]] = {}
    for (top, left), (bottom, right) in sheet.merged_cell_ranges if has_merged_cells else []:
        if left == right:
            spans.setdefault(top, []).append((left, bottom))
    above: list[Any] = []
    merged: dict[int, int] = {}  # The last row of each column's merged cell.
    rows: Iterator[list[Any]] = sheet.iter_rows(preserve_errors=True)
    for index, cells in enumerate(rows):
        row = [""] * (sheet.end[1] + 1 - len(cells)) + cells
        merged = {
            column: bottom for column, bottom in merged.items() if index <= bottom and column < len(row)
        }
        for column in merged:
            row[column] = above[column]
        merged.update(spans.get(index, ()))
        yield (above := row)

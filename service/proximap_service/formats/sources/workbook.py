"""A sheet of an Excel .xlsx workbook, read by calamine."""

import posixpath
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, BinaryIO
from xml.etree import ElementTree
from zipfile import ZipFile

from proximap.errors import InputError, quoted
from proximap_service.formats.budget import Budget
from proximap_service.formats.errors import UnreadableError
from proximap_service.formats.options import FileOptions
from proximap_service.formats.sources.archives import WORKBOOK, opened_archive
from proximap_service.formats.sources.sheet_survey import Survey, survey_sheet

RELATIONS = "xl/_rels/workbook.xml.rels"
BLOCK_BYTES = 1 << 20
CELL_BYTES = 96  # calamine holds each cell in a list, and then in a dense range.
MOST_NAMED = 20
DAMAGED_LIST = "The workbook's list of sheets is damaged. Save it again."
VALUE = re.compile(rb"</(?:[\w.-]+:)?(?:v|is|f)\s*>")
STALE = re.compile(rb"""fullCalcOnLoad\s*=\s*["'](?:1|true)""")  # It asks to be calculated when opened.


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
    """Open the sheet that `options.sheet` names, or else the only one that shows something."""
    return next(_open(file, options, budget, lambda archive: [_chosen(archive, options.sheet)]))


def open_sheets(file: BinaryIO, options: FileOptions, budget: Budget) -> Iterator[SheetCells]:
    """Open each sheet that is visible and holds something."""
    return _open(file, options, budget, _shown)


def _open(
    file: BinaryIO, options: FileOptions, budget: Budget, choose: Callable[[ZipFile], list[_Sheet]]
) -> Iterator[SheetCells]:
    """Check the sheets that `choose` gives, and then load them one by one."""
    from python_calamine import CalamineError, CalamineWorkbook

    options.refuse(("encoding", "delimiter"), "a workbook")
    with opened_archive(file, "workbook") as archive:
        budget.hold(sum(entry.file_size for entry in archive.infolist()))
        chosen = choose(archive)
        is_stale = STALE.search(archive.read(WORKBOOK)) is not None
        surveys = [_checked(archive, sheet, budget, is_stale=is_stale) for sheet in chosen]
    file.seek(0)
    try:
        with CalamineWorkbook.from_filelike(file) as workbook:
            for sheet, survey in zip(chosen, surveys, strict=True):
                cells = workbook.get_sheet_by_name(sheet.name, load_merged_cells=survey.has_merged_cells)
                if cells.end is None:
                    raise UnreadableError(f"The sheet {quoted(sheet.name)} is empty.")
                merged = cells.merged_cell_ranges if survey.has_merged_cells else []
                yield SheetCells(sheet.name, _rows(cells, merged), survey.hidden_columns())
    except (CalamineError, OSError):
        raise UnreadableError("The workbook is damaged. Save it again.") from None


def _chosen(archive: ZipFile, wanted: str | None) -> _Sheet:
    """Return the sheet with that name or number, or else the only visible one that holds something."""
    sheets = _shown(archive) if wanted is None else _sheets(archive)
    if wanted is None:
        if len(sheets) == 1:
            return sheets[0]
        fault = "The workbook has several sheets"
    else:
        for sheet in sheets:
            if sheet.name.strip().casefold() == wanted.strip().casefold():
                return sheet
        if re.fullmatch(r"[0-9]{1,9}", wanted.strip()) and 1 <= int(wanted) <= len(sheets):
            return sheets[int(wanted) - 1]
        fault = f"The workbook has no sheet {quoted(wanted)}"
    names = ", ".join(quoted(sheet.name) for sheet in sheets[:MOST_NAMED])
    hint = " If each is the matrix of one source, pass input=sources." if wanted is None else ""
    raise InputError(f"{fault}. Name one with `sheet`: {names}.{hint}", field="sheet")


def _shown(archive: ZipFile) -> list[_Sheet]:
    """Return the visible sheets that hold something, or the hidden ones if only they do."""
    if not (
        filled := [sheet for sheet in _sheets(archive) if any(map(VALUE.search, _blocks(archive, sheet)))]
    ):
        raise UnreadableError("The workbook is empty.")
    return [sheet for sheet in filled if not sheet.is_hidden] or filled


def _sheets(archive: ZipFile) -> list[_Sheet]:
    """List the workbook's sheets in their order, each with its file in the archive."""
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
        raise UnreadableError(DAMAGED_LIST) from None
    # calamine finds a sheet by its name, so with a repeat it would load another than was checked.
    if not len({sheet.name for sheet in sheets}) == len({sheet.path for sheet in sheets}) == len(sheets):
        raise UnreadableError(DAMAGED_LIST)
    return sheets


def _blocks(archive: ZipFile, sheet: _Sheet) -> Iterator[bytes]:
    """Yield the sheet's XML in blocks that overlap, so that each tag is whole in one."""
    with archive.open(sheet.path) as stream:
        block = b""
        while following := stream.read(BLOCK_BYTES):
            yield (block := block[-1024:] + following)


def _checked(archive: ZipFile, sheet: _Sheet, budget: Budget, *, is_stale: bool) -> Survey:
    """Survey a sheet, and refuse it if its range is too large or a formula was never calculated.

    A library that cannot calculate saves no value, or saves 0 and marks the workbook as stale.
    """
    with archive.open(sheet.path) as stream:
        survey = survey_sheet(stream, budget)
    remedy = "Open the workbook in a spreadsheet, recalculate it, and save it again."
    if survey.unsaved_formula:
        raise InputError(f"The formula in cell {survey.unsaved_formula} has no saved value. {remedy}")
    if is_stale and survey.zero_formula and not survey.has_results:
        raise InputError(
            f"The formula in cell {survey.zero_formula} was never calculated: like every formula of the "
            f"sheet, it was saved as 0. {remedy}"
        )
    budget.reserve(CELL_BYTES * survey.height * survey.width)
    return survey


def _rows(sheet: Any, merged_ranges: list[tuple[tuple[int, int], tuple[int, int]]]) -> Iterator[list[Any]]:
    """Yield the rows from A1 on. Cells that are merged down a column all get the value that they show."""
    spans: dict[int, list[tuple[int, int]]] = {}
    for (top, left), (bottom, right) in merged_ranges:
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

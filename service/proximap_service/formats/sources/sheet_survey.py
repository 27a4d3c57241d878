"""What must be known of a sheet's XML before calamine loads it, or what calamine does not tell.

calamine allocates the whole range up to the last cell. Spreadsheets write every cell in one plain form,
which patterns find quickly. A sheet with any other form of cell is parsed as XML.
"""

import re
from dataclasses import dataclass, field
from string import ascii_uppercase, digits
from typing import IO
from xml.parsers.expat import ExpatError

import numpy as np

from proximap_service.formats.budget import Budget
from proximap_service.formats.errors import UnreadableError
from proximap_service.formats.sources.markup import local_name, xml_parser

BLOCK_BYTES = 1 << 20
MOST_COLUMNS = 1 << 14  # XFD.
PLAIN_TAG = rb'<c r="([A-Z]{1,3}+\d{1,7}+)"(?: [a-qs-z][a-z]*+="\w*+")*+'
FILLED_CELL = re.compile(PLAIN_TAG + rb"><[vif]")
EMPTY_CELL = re.compile(PLAIN_TAG + rb"(?: ?/>|></c>)")
ENDS_A_NAME = np.isin(np.arange(256), list(b" \t\r\n/>"))
PREFIXED_CELL_TAG = re.compile(rb":c[\s/>]")
FORMULA_TAG = re.compile(rb"<f[\s/>]")
FORMULA_CELL = re.compile(rb'<c r="(\w++)"([^>]*+)><f[^<]*+(?:</f>)?(?:<v ?/>|<v>([^<]*+)</v>)?</c>')
CELL_NAME = re.compile(r"([A-Za-z]{1,8})([0-9]{1,12})")


@dataclass
class Survey:
    """A sheet's range from A1 to its last filled cell, its hidden columns, and the state of its formulas.

    Attributes:
        unsaved_formula: The first cell with a formula and no value.
        zero_formula: The first cell whose formula has the value 0.
        has_results: Whether any formula has another value.
    """

    height: int = 0
    width: int = 0
    has_merged_cells: bool = False
    unsaved_formula: str | None = None
    zero_formula: str | None = None
    has_results: bool = False
    hidden: bytearray = field(default_factory=bytearray)  # Not zero for each hidden column.

    def hidden_columns(self) -> frozenset[int]:
        """Return the hidden columns within the range, from 0."""
        return frozenset(column for column, flag in enumerate(self.hidden[: self.width]) if flag)

    def note_formula(self, cell: str, value: str, *, is_text: bool) -> None:
        """Record a formula's saved value. One that gives text may rightly have an empty one."""
        if value == "0":
            self.zero_formula = self.zero_formula or cell
        elif value:
            self.has_results = True
        elif not is_text:
            self.unsaved_formula = self.unsaved_formula or cell

    def check(self, budget: Budget) -> None:
        """Refuse a range that is over the limit."""
        what = f"the sheet's range of {self.height:,} rows and {self.width:,} columns"
        budget.check(8 * self.height * self.width, what)
        budget.take(0)


def survey_sheet(stream: IO[bytes], budget: Budget) -> Survey:
    """Survey a sheet's seekable XML. A range over the limit is refused as soon as it shows."""
    try:
        if survey := _by_patterns(stream, budget):
            return survey
        stream.seek(0)
        walk = _Walk()
        while block := stream.read(BLOCK_BYTES):
            walk.parser.Parse(block)
            walk.survey.check(budget)
        walk.parser.Parse(b"", True)
    except (ExpatError, LookupError):  # The latter for an unknown encoding.
        raise UnreadableError("The workbook has a damaged sheet. Save it again.") from None
    return walk.survey


def _by_patterns(stream: IO[bytes], budget: Budget) -> Survey | None:
    """Survey a sheet whose cells all have the plain form. Return None for any other."""
    block = stream.read(BLOCK_BYTES)
    if (start := block.find(b"sheetData")) < 0 or b"<!" in block[:start]:
        return None
    walk = _Walk()
    walk.parser.Parse(block[:start])  # The columns are described above the cells.
    survey = walk.survey
    while block:
        following = stream.read(BLOCK_BYTES)
        end = block.rfind(b"row>") + len(b"row>") if following else len(block)
        if end < len(b"row>") and following:
            return None
        if not _add_cells(survey, block[:end]):
            return None
        survey.check(budget)
        block = block[end:] + following
    return survey


def _add_cells(survey: Survey, rows: bytes) -> bool:
    """Add the cells of whole rows to a survey. Return whether they all had the plain form."""
    if b":" in rows:  # A search for one byte is far quicker than one for a pattern.
        rows = rows.replace(b"<x:", b"<").replace(b"</x:", b"</")  # The prefix of Microsoft's Open XML SDK.
        if PREFIXED_CELL_TAG.search(rows):
            return False
    filled = FILLED_CELL.findall(rows)
    others = _count_cells(rows) - len(filled)
    if others and others != len(EMPTY_CELL.findall(rows)):
        return False
    if cells := b" ".join(filled):
        columns = set(cells.translate(None, digits.encode()).decode().split())
        survey.width = max(survey.width, *map(_column_number, columns))
        survey.height = max(
            survey.height, *map(int, set(cells.translate(None, ascii_uppercase.encode()).split()))
        )
    survey.has_merged_cells = survey.has_merged_cells or b"mergeCell" in rows
    if b"f" in rows and (count := len(FORMULA_TAG.findall(rows))):
        formulas = FORMULA_CELL.findall(rows)
        for cell, attributes, value in formulas:
            if not (value and survey.has_results):
                survey.note_formula(cell.decode(), value.decode("latin-1"), is_text=b' t="str"' in attributes)
        return len(formulas) == count
    return True


def _count_cells(xml: bytes) -> int:
    """Count the opening tags of cells without a prefix, in whatever form."""
    codes = np.frombuffer(xml, np.uint8)
    starts = np.flatnonzero((codes[:-2] == ord("<")) & (codes[1:-1] == ord("c")))
    return int(np.count_nonzero(ENDS_A_NAME[codes[starts + 2]]))


class _Walk:
    """Surveys a sheet element by element. A row or cell without a name follows the one before it."""

    def __init__(self) -> None:
        self.survey, self.parser = Survey(), xml_parser()
        self.parser.StartElementHandler, self.parser.EndElementHandler = self._start, self._end
        self._row, self._column = 1, 0
        self._cell_row = 1
        self._in_cell = self._has_formula = self._is_text = False
        self._value = ""

    def _start(self, name: str, given: dict[str, str]) -> None:
        """Follow the place in the sheet, and widen the range at a cell's content."""
        survey = self.survey
        match local_name(name):
            case "c":
                self._cell_row, self._column = self._row, self._column + 1
                if "r" in given:
                    if not (found := CELL_NAME.fullmatch(given["r"])):
                        raise ExpatError
                    self._cell_row, self._column = int(found[2]), _column_number(found[1].upper())
                self._in_cell, self._has_formula, self._value = True, False, ""
                self._is_text = given.get("t") in ("str", "inlineStr")
            case "v" | "is" | "f" as tag if self._in_cell:
                survey.height = max(survey.height, self._cell_row)
                survey.width = max(survey.width, self._column)
                if tag == "v" and self._has_formula:
                    self.parser.CharacterDataHandler = self._text
                self._has_formula = self._has_formula or tag == "f"
            case "row":
                self._row = int(given.get("r", self._row))
            case "col" if given.get("hidden") in ("1", "true") or float(given.get("width", 1)) == 0:
                first, last = (min(max(int(given.get(end, 1)), 1), MOST_COLUMNS) for end in ("min", "max"))
                survey.hidden = survey.hidden.ljust(last, b"\0")
                survey.hidden[first - 1 : last] = b"\1" * (last - first + 1)
            case "mergeCell":
                survey.has_merged_cells = True

    def _text(self, text: str) -> None:
        """Keep the start of a formula's value."""
        self._value = (self._value + text.strip())[:8]

    def _end(self, name: str) -> None:
        """Record a cell's formula, or move on to the next row."""
        match local_name(name):
            case "v" if self._has_formula:
                self.parser.CharacterDataHandler = None
            case "c":
                if self._has_formula:
                    cell = f"{_column_letters(self._column)}{self._cell_row}"
                    self.survey.note_formula(cell, self._value, is_text=self._is_text)
                self._in_cell = self._has_formula = False
            case "row":
                self._row, self._column = self._row + 1, 0


def _column_number(letters: str) -> int:
    """Return the number of a column from its letters: 1 for A, 27 for AA."""
    return sum((ord(letter) - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))


def _column_letters(number: int) -> str:
    """Return the letters of a column from its number."""
    return _column_letters((number - 1) // 26) + ascii_uppercase[(number - 1) % 26] if number else ""

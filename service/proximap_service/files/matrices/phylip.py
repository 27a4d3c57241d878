"""PHYLIP distance files: a count, then a name and its distances for each object, wrapped at will."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from proximap.arrays import Floats
from proximap.data import Data
from proximap.errors import InputError, quoted
from proximap_service.files.errors import place
from proximap_service.files.limits import Budget
from proximap_service.files.matrices.forms import SHORTER_TRIANGLES, SQUARE, TRIANGLES, Form
from proximap_service.files.result import FileData
from proximap_service.files.text.cells import is_number, is_whole, rough
from proximap_service.files.text.numbers import Numbers
from proximap_service.files.text.sheet import MARKS, Sheet

# A name is one word; or ends at a tab or two spaces; or, strictly, is ten characters and may touch a number.
NAMINGS = [re.compile(pattern) for pattern in (r"\s*\S*", r"(?s)\s*.*?(?=\t|  |$)", r"(?s).{0,10}")]


def count_line(sheet: Sheet) -> int | None:
    """The index of the line with the count of objects, if the sheet is a PHYLIP file."""
    first, *rows = [line.text[:200].split() for line in sheet.head[sheet.start : sheet.start + 3]]
    if len(first) != 1 or not is_whole(first[0]) or not rows or first[0] == "0":
        return None
    if sheet.options.layout == "phylip":
        return sheet.start
    if sheet.delimiter not in " \t" and any(sheet.delimiter in word for word in rows[0][:1]):
        return None
    if not all(is_number(row[0]) for row in rows if row):
        return sheet.start
    # With numbers for names, it could be a column of numbers, or a bare triangle.
    widths = [len(row) for row in rows]
    is_triangle = widths == [2, 3][: len(rows)] and any(rough(row[-1]) for row in rows)
    return None if is_triangle or max(widths) == 1 else sheet.start


def read_phylip(sheet: Sheet, budget: Budget) -> FileData:
    """Nothing declares the form or how names end, so each is tried; a wrong one fails within a few rows."""
    index = count_line(sheet)
    if index is None:
        raise InputError("A PHYLIP file starts with a line that holds only the number of objects.")
    count = int(sheet.head[index].text.split()[0])
    budget.check_objects(count)
    size = min(count * count, sheet.text.size)  # Each value takes at least a character.
    budget.take(8 * size)
    values = np.empty(size)
    failures = []
    for form in (SQUARE, *TRIANGLES, *SHORTER_TRIANGLES):
        for naming in NAMINGS:
            attempt = _Attempt(sheet, count, form, naming)
            try:
                filled = attempt.read(sheet.lines(sheet.head[index + 1]), values, budget)
            except InputError as error:
                if type(error) is not InputError:
                    raise
                failures.append((attempt.rows_read, error))
                continue
            return FileData(
                Data(distances=form.table(values[:filled], count), labels=attempt.labels), attempt.place_of
            )
    raise max(failures, key=lambda failure: failure[0])[1]


@dataclass
class _Attempt:
    sheet: Sheet
    count: int
    form: Form
    naming: re.Pattern[str]
    rows_read: int = 0
    labels: list[str] = field(default_factory=list)
    starts: list[list[tuple[int, int]]] = field(
        default_factory=list
    )  # For each row: (line, values before it).

    def read(self, lines: Iterator[tuple[int, str]], values: Floats, budget: Budget) -> int:
        numbers = Numbers(" ", MARKS[self.sheet.options.decimal])
        filled = 0
        for row in range(self.count):
            cells = self._cells(row, lines)
            found = numbers.of_cells(cells, lambda column: self._place(len(self.labels) - 1, column))
            diagonal = self.form.diagonal(row, self.count)
            if self.form != SQUARE and diagonal is not None and found[diagonal] != 0:
                raise InputError(f"Expected a zero on the diagonal at {self._place(row, diagonal)}.")
            values[filled : filled + len(found)] = found
            filled += len(found)
            self.rows_read += 1
        if extra := next(lines, None):
            raise InputError(
                f"The file announces {self.count:,} objects, but goes on at line {extra[0]}. "
                "Correct the count, and send one matrix at a time."
            )
        numbers.finish()
        budget.take_labels(self.labels, lambda row: f"on line {self.starts[row][0][0]}")
        return filled

    def place_of(self, row: int, column: int) -> str:
        return self._place(self.form.written_row(row), column)

    def _place(self, row: int, column: int) -> str:
        first, *wrapped = [start for start in self.starts[row] if start[1] <= column]
        return place(wrapped[-1][0], column - wrapped[-1][1]) if wrapped else place(first[0], column + 1)

    def _cells(self, row: int, lines: Iterator[tuple[int, str]]) -> list[str]:
        wanted = len(self.form.span(row, self.count))
        number, text = next(lines, (0, ""))
        if not number:
            raise InputError(f"The file announces {self.count:,} objects, but ends after {row:,}.")
        name = self.naming.match(text)
        assert name is not None  # Every naming can match nothing.
        label, cells = name[0].strip(), text[name.end() :].split()
        self.labels.append(label)
        self.starts.append([(number, 0)])
        while len(cells) < wanted and (line := next(lines, None)):
            self.starts[row].append((line[0], len(cells)))
            more = line[1].split()
            if not more or not (is_number(more[0]) or line[1][0].isspace()):
                break
            cells += more
        if len(cells) != wanted or not label:
            raise InputError(
                f"{quoted(label)} on line {number} has {len(cells):,} distances, but in a PHYLIP file of "
                f"{self.count:,} objects it should have {wanted:,}."
            )
        return cells

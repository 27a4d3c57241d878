"""Which lines and cells of a matrix are names and which are numbers, when names can be numbers too.

The plain reading takes words for names and numbers for values. Another replaces it only on evidence: an
even diagonal, the same names on both sides, or codes such as 007. With less than that, the caller is asked.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations, pairwise, product, takewhile

from proximap.errors import InputError, quoted
from proximap_service.files.cells import (
    counts_up,
    is_missing,
    is_number,
    is_whole,
    is_word,
    mostly_words,
    rough,
    zero_padded,
)
from proximap_service.files.forms import SQUARE, Form, best_form
from proximap_service.files.limits import Budget
from proximap_service.files.names import Names, column_names, matched
from proximap_service.files.sheet import HEAD_LINES, Line, Sheet

SAMPLE_ROWS = 12


@dataclass(frozen=True)
class Layout:
    """One reading of a sheet, whose rows begin at `head[first]`."""

    first: int
    labelled: bool
    lines: list[int]
    first_cells: list[str]
    form: Form
    misfits: int  # Sampled rows that the form does not explain.
    diagonal: float | None  # Its one value, which is NaN if it is blank; None if it is uneven or absent.
    names: Names | None = None  # If a header agrees with the row labels.

    @property
    def has_diagonal(self) -> bool:
        return self.diagonal is not None and not math.isnan(self.diagonal) and len(self.lines) > 1


class Survey:
    """The first cell of every line, and a few whole lines: enough to try out readings."""

    def __init__(self, sheet: Sheet, budget: Budget):
        self.sheet = sheet
        self._lines: list[int] = []
        self._first_cells: list[str] = []
        for number, text in sheet.lines(sheet.head[0]):
            self._lines.append(number)
            self._first_cells.append(sheet.label_and_rest(number, text)[0][: 2 * budget.limits.label_length])
            budget.check_objects(len(self._lines) - sheet.start - 1)
        self._last = sheet.head[-1] if sheet.is_whole else sheet.line(number, text)

    def choose(self) -> Layout:
        """The reading that the evidence supports; if there is none, the plain one, to show the fault."""
        plain = self._plain()
        fits = not plain.misfits and (plain.labelled or not any(map(is_word, plain.first_cells[:HEAD_LINES])))
        if fits and plain.diagonal == 0:
            return plain
        is_staggered = plain.names is not None and plain.names.labels != plain.first_cells
        longer = self._with_empty_row(plain)
        if longer and (longer.names or not is_staggered):
            return longer
        if fits and (plain.names or plain.has_diagonal):
            return plain
        other = max(
            self._others(plain), key=lambda other: (self._is_sure(other), bool(other.names)), default=None
        )
        if other is None:
            return plain
        is_told = self.sheet.options.header and other.first > plain.first
        if is_told or self._is_sure(other) or not fits or (plain.form == SQUARE and plain.diagonal is None):
            return other
        if plain.form == SQUARE and self._starts_with_distances(plain):
            return plain
        side, option = ("column", "row_labels") if other.first == plain.first else ("line", "header")
        both = " (and likewise `row_labels`)" if side == "line" and other.labelled != plain.labelled else ""
        raise InputError(
            f"The first {side} of the table, from line {plain.lines[0]}, could hold distances or numeric "
            f"labels. Say which with {option}=false or {option}=true{both}.",
            field=option,
        )

    def cells(self, index: int, labelled: bool) -> list[str]:
        """The cells of a line of the head, or of the last line, without its label."""
        line = self._last if index == len(self._lines) - 1 else self.sheet.head[index]
        if labelled and self.sheet.delimiter == " ":
            return self.sheet.line(line.number, self.sheet.label_and_rest(line.number, line.text)[1]).cells
        return line.cells[labelled:]

    def headers(self, first: int) -> list[Line]:
        """The lines that may name the columns, nearest first: units or groups can take up another."""
        if self.sheet.options.header is False:
            return []
        return [self.sheet.head[first - 1]] if first > self.sheet.start else self.sheet.head[:first][::-1][:3]

    def _plain(self) -> Layout:
        sheet, options, start = self.sheet, self.sheet.options, self.sheet.start
        cells = [self._first_cells[start], *self.cells(start, labelled=True)[:HEAD_LINES]]
        has_names = mostly_words(cells) and not all(map(is_missing, cells[1:]))
        is_header = options.header is not False and (has_names or (options.header and start == 0))
        first = start + bool(is_header and start + 1 < len(sheet.head))
        if options.row_labels is not None:
            return self._read(first, options.row_labels)
        beside = self._first_cells[first : first + HEAD_LINES]
        return self._read(first, mostly_words(beside) or zero_padded(beside))

    def _others(self, plain: Layout) -> Iterator[Layout]:
        """The readings that take more numbers for names than the plain one, and have some evidence."""
        options = self.sheet.options
        firsts = {plain.first} | ({self.sheet.start + 1} if options.header is not False else set())
        sides = {plain.labelled} | ({True} if options.row_labels is None else set())
        for first, labelled in product(sorted(firsts), sorted(sides)):
            if first < len(self.sheet.head) and (first, labelled) != (plain.first, plain.labelled):
                other = self._read(first, labelled)
                if not other.misfits and self._is_possible(other):
                    yield other

    def _read(self, first: int, labelled: bool) -> Layout:
        rows = len(self._lines) - first
        indices = {*range(first, min(first + SAMPLE_ROWS, len(self.sheet.head))), first + rows - 1}
        form, misfits, diagonal = best_form(
            {index - first: self.cells(index, labelled) for index in indices}, rows
        )
        layout = Layout(
            first, labelled, self._lines[first:], self._first_cells[first:], form, misfits, diagonal
        )
        spaces, has_diagonal = self.sheet.delimiter == " ", layout.has_diagonal or diagonal == 0
        for header in self.headers(first) if labelled else []:
            if names := matched(header, layout.first_cells, form, spaces=spaces, has_diagonal=has_diagonal):
                return replace(layout, names=names)
        return layout

    def _with_empty_row(self, plain: Layout) -> Layout | None:
        """The first rows of a lower triangle can be names alone, which look like titles."""
        options, cells = self.sheet.options, plain.first_cells[:SAMPLE_ROWS]
        may_be_names = any(cells) and not any(is_number(cell) and not zero_padded([cell]) for cell in cells)
        if plain.first > self.sheet.start or not (
            plain.labelled or (may_be_names and options.row_labels is None)
        ):
            return None
        above = takewhile(
            lambda index: all(map(is_missing, self.cells(index, True))), range(plain.first)[::-1]
        )
        readings = (self._read(index, True) for index in above)
        layout = next((reading for reading in readings if not reading.misfits), None)
        if layout is None or (not plain.misfits and plain.form.shorter):
            return None
        if plain.diagonal is not None and self.sheet.is_set_apart(layout.first):
            return None
        if (
            plain.has_diagonal
            and plain.diagonal in (1, 100)
            and not layout.names
            and options.skip_lines is None
        ):
            number = layout.lines[0]
            raise InputError(
                f"{quoted(layout.first_cells[0])} on line {number} could be a title or the first object. "
                f"Say which with skip_lines={number} or skip_lines={number - 1}.",
                field="skip_lines",
            )
        return layout

    def _numeric_names(self, layout: Layout) -> list[list[str]]:
        """The runs of cells that a reading takes for names, and the plain one does not."""
        runs = [layout.first_cells] if layout.labelled else []
        if layout.first > self.sheet.start:
            choices = column_names(self.sheet.head[layout.first - 1])
            runs.append(
                choices[0] if layout.labelled and len(choices[0]) == len(layout.lines) else choices[-1]
            )
        return runs

    def _is_possible(self, layout: Layout) -> bool:
        runs, rows = self._numeric_names(layout), len(layout.lines)
        if any(len(set(run)) < len(run) or "" in run for run in runs):
            return False
        if layout.names:
            return rows > 1 or any(map(is_word, runs[0])) or counts_up(layout.names.labels or [])
        if (
            len(runs) == 2
            and is_number(self._first_cells[self.sheet.start])
            and len(runs[1]) < self.sheet.head[self.sheet.start].width
        ):
            return False  # A number stands in the corner, and the two sides differ.
        if any(len(run) not in (rows, rows + (layout.form != SQUARE)) for run in runs):
            return False
        if layout.has_diagonal:
            return all(
                is_whole(cell) or is_word(cell) or layout.diagonal == 0 for run in runs for cell in run
            )
        return all(
            zero_padded(run) or any(map(is_word, run[1:])) or (counts_up(run) and len(run) > 2)
            for run in runs
        )

    def _is_sure(self, layout: Layout) -> bool:
        runs = self._numeric_names(layout)
        if layout.names and layout.first_cells[:3] == ["0", "1", "2"]:
            return True
        return layout.has_diagonal or any(zero_padded(run) or any(map(is_word, run)) for run in runs)

    def _starts_with_distances(self, plain: Layout) -> bool:
        """Under a blank diagonal, the first row equals the first column whether they are names or not."""
        count = min(SAMPLE_ROWS, len(self.sheet.head) - plain.first)
        if not all(map(is_whole, plain.first_cells[1:])):
            return True
        rows = [list(map(rough, self.cells(plain.first + row, False)[:count])) for row in range(count)]
        first = rows[0]
        if count > 3 and all(before < after for before, after in pairwise(first[1:])):
            return False
        return not any(
            abs(first[i] - first[j]) > 1.25 * rows[j][i] or rows[j][i] > 1.25 * (first[i] + first[j])
            for i, j in combinations(range(1, count), 2)
        )

"""Which lines and cells of a matrix are names and which are numbers, when names can be numbers too.

The plain reading takes words for names and numbers for values. Another replaces it only on evidence: an
even diagonal, the same names on both sides, or codes such as 007. With less than that, the caller is asked.
"""

import math
from dataclasses import dataclass, replace
from itertools import combinations, pairwise

from proximap.errors import InputError, quoted
from proximap_service.files.cells import (
    counts_up,
    is_missing,
    is_whole,
    is_word,
    mostly_words,
    rough,
    zero_padded,
)
from proximap_service.files.forms import PADDED_TRIANGLES, SQUARE, TRIANGLES, Form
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
        sheet, options, start = self.sheet, self.sheet.options, self.sheet.start
        labelled = options.row_labels
        if labelled is None:
            labelled = mostly_words(self._first_cells[start : start + HEAD_LINES])
        plain = self._read(start + (options.header is True and start == 0 and len(sheet.head) > 1), labelled)
        fits = not plain.misfits and (labelled or not any(map(is_word, plain.first_cells[:HEAD_LINES])))
        if fits and (plain.diagonal == 0 or plain.names):
            return plain
        if labelled and plain.first == start and (with_empty_row := self._with_empty_row(plain)):
            return with_empty_row
        others = [
            self._read(first, beside)
            for first in ([start] if options.header is False else [start, start + 1])
            for beside in ([False, True] if options.row_labels is None and not labelled else [labelled])
            if plain.first <= first < len(sheet.head) and (first, beside) != (plain.first, labelled)
        ]
        others = [other for other in others if not other.misfits and self._is_possible(other)]
        others.sort(key=self._is_sure, reverse=True)
        if not others or (fits and plain.has_diagonal):
            return plain
        if self._is_sure(others[0]) or not fits or (plain.form == SQUARE and plain.diagonal is None):
            return others[0]
        if plain.form == SQUARE and self._starts_with_distances(plain):
            return plain
        side, option = ("column", "row_labels") if others[0].first == plain.first else ("line", "header")
        both = " (and likewise `row_labels`)" if side == "line" and others[0].labelled != labelled else ""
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

    def _read(self, first: int, labelled: bool) -> Layout:
        rows = len(self._lines) - first
        indices = {*range(first, min(first + SAMPLE_ROWS, len(self.sheet.head))), first + rows - 1}
        sample = {index - first: self.cells(index, labelled) for index in sorted(indices)}
        best = None
        for form in (SQUARE, *TRIANGLES, *PADDED_TRIANGLES):
            misfits = sum(not _fills(cells, form.span(row, rows)) for row, cells in sample.items())
            diagonal = None if misfits else _even_diagonal(sample, form, rows)
            # A padded triangle also fits a square, and is one if it has a diagonal.
            rank = (misfits, form == SQUARE and diagonal is None and not misfits)
            if best is None or rank < best[0]:
                best = rank, form, diagonal
            if not any(rank):
                break
        assert best is not None
        (misfits, _), form, diagonal = best
        layout = Layout(
            first, labelled, self._lines[first:], self._first_cells[first:], form, misfits, diagonal
        )
        for header in self.headers(first) if labelled else []:
            spaces = self.sheet.delimiter == " "
            has_diagonal = layout.has_diagonal or diagonal == 0
            if names := matched(header, layout.first_cells, form, spaces=spaces, has_diagonal=has_diagonal):
                return replace(layout, names=names)
        return layout

    def _with_empty_row(self, plain: Layout) -> Layout | None:
        """The first row of a lower triangle can be a name alone, which looks like a title."""
        above = plain.first - 1
        if above < 0 or not all(map(is_missing, self.cells(above, labelled=True))):
            return None
        layout = self._read(above, labelled=True)
        if layout.misfits or (plain.has_diagonal and self.sheet.is_set_apart(above)):
            return None
        if plain.has_diagonal and plain.diagonal in (1, 100) and not layout.names:
            if self.sheet.options.skip_lines is None:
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
        return layout.has_diagonal or any(map(zero_padded, self._numeric_names(layout)))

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


def _fills(cells: list[str], span: range) -> bool:
    """Whether the cells reach to the end of the span, and have nothing outside it."""
    outside = cells[: span.start] + cells[span.stop :]
    return (len(cells) >= span.stop or not span) and all(map(is_missing, filter(None, outside)))


def _even_diagonal(sample: dict[int, list[str]], form: Form, rows: int) -> float | None:
    if form.shorter:
        return None
    cells = [cells[form.diagonal(row, rows) or 0] for row, cells in sample.items()]
    if all(map(is_missing, cells)):
        return math.nan
    values = list(map(rough, cells))
    if not any(values):
        return 0
    others = [abs(rough(cell)) for row in sample.values() for cell in row[:3]]
    noise = 1e-6 * max(filter(math.isfinite, others), default=0)
    if not all(abs(value - values[0]) <= noise for value in values):
        return None
    return values[0] if abs(values[0]) > noise else 0

"""A first pass over a matrix, which keeps enough to try out readings of it."""

import math
from dataclasses import dataclass, replace

from proximap_service.formats.budget import Budget
from proximap_service.formats.matrices.names import Names, matched
from proximap_service.formats.matrices.outlines import Outline, best_outline
from proximap_service.formats.text.sheet import Line, Sheet

SAMPLE_ROWS = 12


@dataclass(frozen=True)
class Layout:
    """One reading of a sheet, whose rows begin at `head[first]`."""

    first: int
    labelled: bool
    lines: list[int]
    first_cells: list[str]
    outline: Outline
    misfits: int  # Sampled rows that the outline does not explain.
    diagonal: float | None  # The diagonal's constant value: NaN if blank, None if it varies or is absent.
    names: Names | None = None  # If a header agrees with the row labels.

    @property
    def has_diagonal(self) -> bool:
        return self.diagonal is not None and not math.isnan(self.diagonal) and len(self.lines) > 1


class FirstPass:
    """The first cell of every line, and a few whole lines."""

    def __init__(self, sheet: Sheet, budget: Budget):
        self.sheet = sheet
        self.lines: list[int] = []
        self.first_cells: list[str] = []
        for number, cell in sheet.first_cells():
            self.lines.append(number)
            self.first_cells.append(cell[: 2 * budget.limits.label_length])
            budget.check_objects(len(self.lines) - sheet.start - 1)
        self._last = sheet.last_line

    def cells(self, index: int, labelled: bool) -> list[str]:
        """The cells of a line of the head, or of the last line, without its label."""
        line = self._last if index == len(self.lines) - 1 else self.sheet.head[index]
        if labelled and self.sheet.delimiter == " ":
            return self.sheet.line(line.number, self.sheet.label_and_rest(line.number, line.text)[1]).cells
        return line.cells[labelled:]

    def headers(self, first: int) -> list[Line]:
        """The lines that may name the columns, nearest first: units or groups can take up another."""
        if self.sheet.options.header is False:
            return []
        return [self.sheet.head[first - 1]] if first > self.sheet.start else self.sheet.head[:first][::-1][:3]

    def read(self, first: int, labelled: bool) -> Layout:
        """The layout that best fits the lines from `head[first]` on."""
        lines, first_cells = self.lines[first:], self.first_cells[first:]
        indices = {*range(first, min(first + SAMPLE_ROWS, len(self.sheet.head))), len(self.lines) - 1}
        sample = {index - first: self.cells(index, labelled) for index in indices}
        layout = Layout(first, labelled, lines, first_cells, *best_outline(sample, len(lines)))
        spaces, has_diagonal = self.sheet.delimiter == " ", layout.has_diagonal or layout.diagonal == 0
        for header in self.headers(first) if labelled else []:
            if names := matched(
                header, first_cells, layout.outline, spaces=spaces, has_diagonal=has_diagonal
            ):
                return replace(layout, names=replace(names, header=header))
        return layout

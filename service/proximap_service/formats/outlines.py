"""The outlines in which a matrix is written: a square, or a triangle with or without its diagonal."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from proximap.arrays import Floats, Integers
from proximap.inputs.containers import Rows
from proximap_service.formats.sources.cells import is_missing, rough


@dataclass(frozen=True)
class Outline:
    """The shape in which a matrix is written: a square, or a lower or upper triangle.

    `shorter` is 1 if the shortest row of a triangle is empty; `indent` pads an upper one on the left.
    """

    kind: Literal["square", "lower", "upper"]
    shorter: int = 0
    indent: int | None = None

    def span(self, row: int, rows: int) -> range:
        """Return the cells of a row that hold its values, not counting its label."""
        if self.kind == "square":
            return range(rows)
        if self.kind == "lower":
            return range(row + 1 - self.shorter)
        start = 0 if self.indent is None else row + self.indent
        return range(start, start + rows - row - self.shorter)

    def diagonal(self, row: int, rows: int) -> int | None:
        """Return the cell that would be on the diagonal."""
        if self.shorter:
            return None
        return self.span(row, rows).start if self.kind == "upper" else row

    def lengths(self, rows: int) -> Integers:
        return np.array([len(self.span(row, rows)) for row in range(rows)], np.int64)

    def table(self, values: Floats, rows: int) -> Floats | Rows:
        """Return the rows' values, laid end to end, as the core takes them."""
        if self.kind == "square":
            return values.reshape(rows, rows)
        lengths = self.lengths(rows)
        return Rows(values, lengths[lengths > 0] if rows > 1 else lengths)

    def written_row(self, row: int) -> int:
        """Return the row of the file for a row of `table`, which leaves out an empty one."""
        return row + self.shorter if self.kind == "lower" else row


SQUARE = Outline("square")
TRIANGLES = (Outline("lower"), Outline("upper"))
SHORTER_TRIANGLES = (Outline("lower", shorter=1), Outline("upper", shorter=1))
PADDED_TRIANGLES = (
    Outline("upper", shorter=1, indent=1),
    Outline("upper", indent=0),
    Outline("upper", indent=1),
)


def best_outline(sample: dict[int, list[str]], rows: int) -> tuple[Outline, int, float | None]:
    """Return the outline that explains most sampled rows, how many it does not, and the diagonal's value."""
    trimmed = sample
    if all(cells[-1:] == [""] for cells in sample.values()):  # A delimiter may end each line.
        trimmed = {row: cells[:-1] for row, cells in sample.items()}
    tried = []
    for outline in (SQUARE, *SHORTER_TRIANGLES, *TRIANGLES, *PADDED_TRIANGLES):
        given = sample if outline == SQUARE and set(map(len, sample.values())) == {rows} else trimmed
        misfits = sum(not _fills(cells, outline.span(row, rows)) for row, cells in given.items())
        diagonal = None if misfits else _even_diagonal(given, outline, rows)
        # A padded triangle also fits a square, but is one only if it has a diagonal.
        if not misfits and (outline != SQUARE or diagonal is not None):
            return outline, 0, diagonal
        tried.append((outline, misfits, diagonal))
    return min(tried, key=lambda attempt: (attempt[1], attempt[0].shorter))


def _fills(cells: list[str], span: range) -> bool:
    """Tell whether the cells reach to the end of the span, and have nothing outside it."""
    outside = cells[: span.start] + cells[span.stop :]
    return (len(cells) >= span.stop or not span) and all(map(is_missing, filter(None, outside)))


def _even_diagonal(sample: dict[int, list[str]], outline: Outline, rows: int) -> float | None:
    if outline.shorter:
        return None
    cells = [cells[outline.diagonal(row, rows) or 0] for row, cells in sample.items()]
    if all(map(is_missing, cells)):
        return math.nan
    values = list(map(rough, cells))
    if not any(values) or rows == 1:
        return None if any(values) else 0
    others = [abs(rough(cell)) for row in sample.values() for cell in row[:3]]
    noise = 1e-6 * max(filter(math.isfinite, others), default=0)
    if not all(abs(value - values[0]) <= noise for value in values):
        return None
    return values[0] if abs(values[0]) > noise else 0

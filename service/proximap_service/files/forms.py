"""The shapes in which a matrix is written out."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from proximap.arrays import Floats, Integers
from proximap.data import Rows


@dataclass(frozen=True)
class Form:
    """`shorter` is 1 if the shortest row of a triangle is empty; `indent` pads an upper one on the left."""

    kind: Literal["square", "lower", "upper"]
    shorter: int = 0
    indent: int | None = None

    def span(self, row: int, rows: int) -> range:
        """The cells of a row that hold its values, not counting its label."""
        if self.kind == "square":
            return range(rows)
        if self.kind == "lower":
            return range(row + 1 - self.shorter)
        start = 0 if self.indent is None else row + self.indent
        return range(start, start + rows - row - self.shorter)

    def diagonal(self, row: int, rows: int) -> int | None:
        """The cell that would be on the diagonal."""
        if self.shorter:
            return None
        return self.span(row, rows).start if self.kind == "upper" else row

    def lengths(self, rows: int) -> Integers:
        return np.array([len(self.span(row, rows)) for row in range(rows)], np.int64)

    def table(self, values: Floats, rows: int) -> Floats | Rows:
        """The rows' values, laid end to end, as the core takes them."""
        if self.kind == "square":
            return values.reshape(rows, rows)
        lengths = self.lengths(rows)
        return Rows(values, lengths[lengths > 0])

    def written_row(self, row: int) -> int:
        """The row of the file for a row of `table`, which leaves out an empty one."""
        return row + self.shorter if self.kind == "lower" else row


SQUARE = Form("square")
TRIANGLES = (Form("lower"), Form("upper"), Form("lower", 1), Form("upper", 1))
PADDED_TRIANGLES = (Form("upper", indent=0), Form("upper", indent=1))

"""A square of numbers: what it holds, and how it is made symmetric."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from proximap.arrays import Floats
from proximap.inputs import values as rules
from proximap.inputs.arrangements import Arrangement
from proximap.inputs.tables import Test, find_cell
from proximap.inputs.values import ROUNDING
from proximap.kernels.checks import TILE, average_rows, survey_rows
from proximap.results import Notice
from proximap.runtime.layout import aligned_zeros, frozen
from proximap.runtime.run import Run, blocks


class Summary(NamedTuple):
    """Statistics of the cells off the diagonal. `lowest` is at most 0, and `largest` at least 0."""

    lowest: float
    largest: float
    lower_size: float  # The largest magnitude in the lower triangle.
    upper_size: float
    asymmetry: float
    lower_known: float
    upper_known: float
    both_known: float

    def blank_triangle(self, size: int) -> str | None:
        """Name the triangle that is all zero while the other is not, and so stands for blanks; else None."""
        if self.both_known != min(self.lower_known, self.upper_known, size * (size - 1) / 2):
            return None
        if self.lower_known >= self.upper_known and self.upper_size > self.lower_size == 0:
            return "lower"
        if self.upper_known >= self.lower_known and self.lower_size > self.upper_size == 0:
            return "upper"
        return None


@dataclass
class SquareMatrix:
    """One field's square of numbers, on its way to being symmetric."""

    field: str
    values: Floats
    owned: bool  # Whether `values` may be written to.
    arrangement: Arrangement
    labels: Sequence[str] | None
    run: Run
    triangle: str | None = None  # The only one that is read.

    def own(self) -> Floats:
        """Return `values` for writing, after copying them if they are still the caller's."""
        if not self.owned:
            self.values, self.owned = self.values.copy(), True
        return self.values

    def refuse(self, test: Test, fault: str) -> None:
        """Raise an error that names the first pair for which `test` is true, if there is one."""
        for first, last in blocks(self.arrangement.size, self.arrangement.size):
            block = self.values[first:last].copy()
            np.fill_diagonal(block[:, first:], np.nan)
            if cell := find_cell(block, test):
                raise self.fault(first + cell[0], cell[1], fault)

    def fault(self, i: int, j: int, fault: str) -> Exception:
        if self.triangle:
            i, j = sorted((i, j), reverse=self.triangle == "lower")
        return self.arrangement.fault(self.field, i, j, self.labels, fault)

    def keep_triangle(self, triangle: str) -> None:
        """Overwrite the other triangle of a square with the values of `triangle`."""
        if self.arrangement.form == "square":
            self.triangle = triangle
            self._average(triangle == "lower", triangle == "upper")

    def summarize(self) -> Summary:
        values = frozen(self.values)
        bands = self.run.map(
            lambda rows: survey_rows(values, *rows, aligned_zeros((TILE, TILE), np.float64)), self._bands()
        )
        lowest, *others = zip(*bands, strict=True)
        summary = Summary(min(lowest), *map(max, others[:4]), *map(sum, others[4:]))
        if math.isinf(summary.lowest) or math.isinf(summary.largest):
            self.refuse(np.isinf, rules.INFINITE)
        return summary

    def symmetrize(self, summary: Summary, scale: float, forced: bool, notices: list[Notice]) -> Summary:
        """Make the matrix symmetric, and return its new summary.

        A value known one way only is copied, and two are averaged. Triangles that differ by more than
        rounding are refused unless `forced`.
        """
        if side := summary.blank_triangle(self.arrangement.size):
            message = f"The {side} triangle of `{self.field}` is all zero, so the other one was used."
            notices.append(Notice("zero_triangle", message))
        elif summary.asymmetry > ROUNDING * scale and not forced:
            raise self.fault(*self.worst_pair(summary.asymmetry), rules.ASYMMETRIC)
        elif not summary.asymmetry and summary.lower_known == summary.upper_known == summary.both_known:
            return summary
        self._average(side != "lower", side != "upper")
        return self.summarize()

    def _average(self, lower: bool, upper: bool) -> None:
        source = frozen(self.values)
        if not self.owned:
            self.values, self.owned = np.empty_like(source), True
            np.fill_diagonal(self.values, source.diagonal())
        self.run.map(lambda rows: average_rows(source, lower, upper, *rows, self.values), self._bands())

    def _bands(self) -> list[tuple[int, int]]:
        return blocks(self.arrangement.size, 1, 4 * TILE if self.arrangement.size > 512 else 512)[::-1]

    def worst_pair(self, asymmetry: float) -> tuple[int, int]:
        for first, last in blocks(self.arrangement.size, self.arrangement.size):
            with np.errstate(over="ignore", invalid="ignore"):
                gaps = np.abs(self.values[first:last] - self.values[:, first:last].T)
            if cell := find_cell(gaps, lambda block: block >= asymmetry):
                return first + cell[0], cell[1]
        raise AssertionError("The summary saw this asymmetry.")

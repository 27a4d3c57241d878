"""Cells to float64. Plain numbers go through the JSON parser, which is both exact and quick."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from proximap.arrays import Floats
from proximap.errors import InputError, quoted
from proximap_service.formats.json.floats import parse_cells
from proximap_service.formats.sources.cells import GROUPING, is_missing, is_number

Where = Callable[[int], str]  # The place of a cell, by its index.

OTHER_MARK = {".": ",", ",": "."}
EITHER_WAY = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
HUNDREDS = re.compile(r"[1-9]\d\d")
PLAIN = {
    mark: str.maketrans({mark: ".", "−": "-"} | dict.fromkeys(other + GROUPING))
    for mark, other in OTHER_MARK.items()
}
WELL_GROUPED = {
    mark: re.compile(rf"[^.,]*[{mark}]?[^.,]*|[-+−]?[1-9]\d{{0,2}}(?:[{other}]\d{{3}})+(?:[{mark}]\d*)?")
    for mark, other in OTHER_MARK.items()
}
AS_JSON = {delimiter: bytes.maketrans(f",{delimiter}".encode(), b".,") for delimiter in "\t;| "}


class Numbers:
    """Reads the numbers of one file, and learns their decimal mark from the first that shows it."""

    def __init__(self, delimiter: str, mark: str | None):
        self._delimiter = delimiter
        self.mark = mark
        self._doubt: tuple[str, str] | None = None  # A cell such as 1,234 and its place.
        self._has_empty_cells = False

    def of_run(self, text: str, delimiter: str) -> Floats | None:
        """Convert cells with a delimiter between them. Return None if they need a closer look."""
        if delimiter != "," and self.mark != "," and "," in text:
            return None
        if self.mark != "." and "." in text:
            return None
        cells = text.encode(errors="replace")
        if delimiter != ",":
            cells = cells.translate(AS_JSON[delimiter])
        missing = b"NA" if b"A" in cells else b"NaN" if b"N" in cells else b"nan"
        values = None if self._has_empty_cells else parse_cells(cells, missing)
        if values is None or not values.size:
            filled = b",%b," % missing
            values = parse_cells(
                (b",%b," % cells).replace(b",,", filled).replace(b",,", filled)[1:-1], missing
            )
            self._has_empty_cells = values is not None
        return values if values is None or values.size else None

    def of_cells(self, cells: Sequence[str], where: Where) -> Floats:
        """Convert cells to numbers, or refuse the first that is none."""
        self.learn(cells, where)
        values = self.of_run(";".join(cells), ";")
        if values is not None and len(values) == len(cells):
            return values
        return np.array([self._number(cell.strip(), where, index) for index, cell in enumerate(cells)])

    def learn(self, cells: Sequence[str], where: Where) -> None:
        """Take the decimal mark from the first of these cells that shows it."""
        if self.mark or not any(map("".join(cells).__contains__, ".,")):
            return
        doubt = None
        for index, cell in enumerate(map(str.strip, cells)):
            if ("." not in cell and "," not in cell) or not is_number(cell):
                continue
            if EITHER_WAY.fullmatch(cell):
                doubt = doubt or (cell, where(index))
                continue
            last = cell[max(cell.rfind("."), cell.rfind(","))]
            self._settle(last if cell.count(last) == 1 else OTHER_MARK[last])
            return
        if doubt and "." in doubt[0] and not self._points_may_group(cells):
            self._settle(".")
        else:
            self._doubt = self._doubt or doubt

    def finish(self) -> None:
        """Refuse a file that never showed whether its mark is a decimal one."""
        if self._doubt:
            cell, where = self._doubt
            raise InputError(
                f"The number {quoted(cell)} at {where} could have three decimals or a thousands separator. "
                "Name the decimal mark with decimal=point or decimal=comma.",
                field="decimal",
            )

    def _points_may_group(self, cells: Sequence[str]) -> bool:
        return self._delimiter == ";" or (self._delimiter != "," and any(map(HUNDREDS.fullmatch, cells)))

    def _settle(self, mark: str) -> None:
        if self._doubt and mark not in self._doubt[0]:
            self.finish()  # Earlier cells have been read with the other mark.
        self.mark, self._doubt = mark, None

    def _number(self, cell: str, where: Where, index: int) -> float:
        if is_missing(cell):
            return np.nan
        if not is_number(cell):
            raise InputError(
                f"Expected a number at {where(index)}, but found {quoted(cell)}. "
                "Correct it, or write NA if the value is missing."
            )
        mark = self.mark or ("," if self._doubt and "," in self._doubt[0] else ".")
        if not WELL_GROUPED[mark].fullmatch(cell):
            raise InputError(
                f"The number {quoted(cell)} at {where(index)} does not have the decimal mark {mark!r} of the "
                "rest. Use one mark throughout, or name it with `decimal`.",
                field="decimal",
            )
        return float(cell.translate(PLAIN[mark]))

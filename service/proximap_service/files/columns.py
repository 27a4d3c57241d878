"""A long table whose columns each hold one kind of thing: a pair list, or a table of features."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

from proximap.arrays import Floats
from proximap.errors import InputError, quoted
from proximap_service.files.cells import is_whole
from proximap_service.files.errors import place
from proximap_service.files.sheet import Line, Sheet


@dataclass(frozen=True)
class Batch:
    """Some rows: their line numbers, their numbers row by row, and their text column by column."""

    lines: list[int]
    values: Floats
    texts: list[list[str]]


class Columns:
    """The table whose rows begin at `head[first]`, with the names of its columns if a header gives them."""

    def __init__(self, sheet: Sheet, first: int):
        self.sheet = sheet
        self.rows = sheet.head[first:]
        if not self.rows:
            raise InputError("The table has a header, but no rows.")
        widths = sorted(line.width for line in self.rows)
        lengths = sorted(len(line.cells) for line in self.rows)
        self._length = lengths[len(lengths) // 2]
        self.width = min(widths[-1], self._length)
        self.header = None if sheet.options.header is False else self._header(first)
        self.names = [""] * self.width
        if self.header:
            names = self.header.cells[: self._length]
            self.width = max(self.width, min(self.header.width, self._length))
            # R leaves out the cell above the row names.
            short = len(names) < self.width or (
                self.header.width == self.width - 1 and len(names) < self._length
            )
            self.names = ([""] * short + names)[: self.width]
        self.ignored = {self.find(name, "ignore_columns") for name in sheet.options.ignore_columns}

    def sample(self, column: int) -> list[str]:
        return [line.cells[column] for line in self.rows if column < len(line.cells)]

    def title(self, column: int) -> str:
        return f"{column + 1} ({quoted(self.names[column])})" if self.names[column] else str(column + 1)

    def find(self, name: str, option: str) -> int:
        """The column that an option names."""
        for same in (str.strip, str.casefold):
            found = [column for column, given in enumerate(self.names) if same(given) == same(name.strip())]
            if len(found) == 1:
                return found[0]
        if is_whole(name) and 1 <= int(name) <= self.width:
            return int(name) - 1
        known = ", ".join(map(self.title, range(min(self.width, 12))))
        raise InputError(
            f"`{option}` names {quoted(name)}, but there is no one such column. Give a name or a number: "
            f"{known}{', ...' * (self.width > 12)}.",
            field=option,
        )

    def batches(self, numeric: list[int], textual: list[int]) -> Iterator[Batch]:
        sheet, width = self.sheet, self._length
        others = sorted(set(range(width)) - set(numeric), reverse=True)
        blank = [column for column in others if column not in textual and column not in self.ignored]
        blank = [column for column in blank if column >= self.width or not any(self.sample(column))]
        for lines, texts in sheet.blocks(self.rows[0]):
            rows = sheet.rows(lines, texts)
            if set(map(len, rows)) != {width}:
                rows = [self._fitted(number, row) for number, row in zip(lines, rows, strict=True)]
            cells = list(chain.from_iterable(rows))
            for column in blank:
                self._check_blank(lines, cells[column::width], column)
            strings = [list(map(str.strip, cells[column::width])) for column in textual]
            if len(others) > 8:
                cells = [row[column] for row in rows for column in numeric]
            else:
                for removed, column in enumerate(others):
                    del cells[column :: width - removed]
            values = sheet.numbers.of_cells(
                cells,
                lambda index, lines=lines: place(lines[index // len(numeric)], numeric[index % len(numeric)]),  # type: ignore[misc]
            )
            yield Batch(lines, values, strings)
        sheet.numbers.finish()

    def _header(self, first: int) -> Line | None:
        """The nearest line above that fits, unless a farther one has the names that the options use."""
        options = self.sheet.options
        fitting = [
            line
            for line in self.sheet.head[:first][::-1]
            if self.width - 1 <= line.width <= self._length and (line.width > 1 or self.width <= 2)
        ]
        wanted = {
            options.label_column,
            options.group_column,
            options.distance_column,
            *options.ignore_columns,
        }
        return max(
            fitting, key=lambda line: (len(wanted & set(line.cells)), len(set(line.cells))), default=None
        )

    def _fitted(self, number: int, row: list[str]) -> list[str]:
        extra = next((column for column in range(self._length, len(row)) if row[column].strip()), None)
        if extra is not None or len(row) < self.width:
            fault = "A cell is lacking" if extra is None else "There is a cell too many"
            raise InputError(
                f"{fault} at {place(number, len(row) if extra is None else extra)}: the table has "
                f"{self.width:,} columns. Quote any cell that holds the delimiter, and remove any notes."
            )
        return (row + [""] * (self._length - len(row)))[: self._length]

    def _check_blank(self, lines: list[int], cells: list[str], column: int) -> None:
        if "".join(cells).strip():
            number = next(number for number, cell in zip(lines, cells, strict=True) if cell.strip())
            raise InputError(
                f"There is a value at {place(number, column)}, in a column that has no name and starts out "
                "empty. Remove it, or give the column a name."
            )

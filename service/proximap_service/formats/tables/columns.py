"""A long table whose columns each hold one kind of thing: a pair list, or a table of features."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from proximap.arrays import Floats, Integers
from proximap.errors import InputError, quoted
from proximap_service.formats.errors import place
from proximap_service.formats.sources.block import Block
from proximap_service.formats.sources.cells import REMARKS, is_number, is_whole, mostly_words
from proximap_service.formats.sources.column import TextColumn
from proximap_service.formats.tables.arrow_csv import Parsed, parse_block
from proximap_service.formats.text.sheet import Line, Sheet

ARROW_BYTES = 1 << 22  # A smaller file is read sooner than pyarrow is imported.
ARROW_COLUMNS = 24  # With more, simdjson is quicker on the numbers of each row.
ROW_END = "7e299"  # Stands between the rows' numbers, and so shows whether each row has all of its own.


@dataclass(frozen=True)
class Batch:
    """Some rows: their line numbers, their numbers row by row, and their text column by column."""

    lines: Integers
    values: Floats
    texts: list[TextColumn]


class Columns:
    """The table whose rows begin at `head[first]`, with the names of its columns if a header gives them."""

    def __init__(self, sheet: Sheet, first: int):
        self.sheet, self._first = sheet, first
        self.rows = sheet.head[first:]
        if not self.rows:
            raise InputError("The table has a header, but no rows.")
        widths = sorted(line.width for line in self.rows)
        lengths = sorted(len(line.cells) for line in self.rows)
        self._length = lengths[len(lengths) // 2]
        self.width = min(widths[-1], self._length)
        # Only the rows that have a remark may reach its column.
        last_name = sheet.head[first - 1].cells[self._length :] if first else []
        is_ragged = len(last_name) == 1 and REMARKS.fullmatch(last_name[0]) is not None
        self._length += is_ragged
        self.width += is_ragged
        self.header = None if sheet.options.header is False else self._header(first)
        above = sheet.head[first - 1] if first and not sheet.is_set_apart(first - 1) else None
        is_doubtful = sheet.options.header is None and sheet.delimiter != " " and above and above.width > 1
        self._misfit = above if is_doubtful and not self.header else None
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
        named = sheet.options.source_column
        self.source = None if named is None else self.find(named, "source_column")
        self.ignored |= set() if self.source is None else {self.source}  # It has no other role.
        self.ignored |= set(filter(self._holds_remarks, range(1, self.width)))
        self._needed = self.width - is_ragged

    def sample(self, column: int) -> list[str]:
        return [line.cells[column] for line in self.rows if column < len(line.cells)]

    def holds_text(self, column: int, rows: int) -> bool:
        """By the type that it is stored as, or else by its first `rows` cells."""
        stored, cells = self.sheet.text.stored, self.sample(column)[:rows]
        return (stored is not None and stored.holds_text(column)) or mostly_words(cells)

    def used(self) -> list[int]:
        """The columns that are neither ignored nor blank."""
        kept = (column for column in range(self.width) if column not in self.ignored)
        return [column for column in kept if self.names[column] or any(self.sample(column))]

    def name(self, column: int) -> str:
        return self.names[column] or str(column + 1)

    def others(self, taken: Collection[int]) -> list[str]:
        """The names of the columns that hold something, and were not taken."""
        return [self.name(column) for column in sorted({*self.used(), *self.ignored} - set(taken))]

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
        if self._misfit:
            raise InputError(
                f"Line {self._misfit.number} has {self._misfit.width:,} names, but the rows below it have "
                f"{self.width:,} cells. Quote any decimal commas; if the line is a title, pass header=false.",
                field="header",
            )
        self.sheet.pass_titles(self._first, self.header.number if self.header else None)
        stored, first = self.sheet.text.stored, self.rows[0].number
        if stored and stored.has_numbers(numeric, first):
            texts = [stored.column(column, first) for column in textual]
            yield Batch(np.arange(first, len(stored) + 1), stored.values(numeric, first), texts)
            return
        unused = sorted(set(range(self._length)) - {*numeric, *textual, *self.ignored})
        blank = [column for column in unused if column >= self.width or not any(self.sample(column))]
        wanted = textual + blank
        suits_arrow = self.sheet.text.size > ARROW_BYTES and self._length <= ARROW_COLUMNS
        for block in self.sheet.blocks(self.rows[0]):
            values, texts = (
                (suits_arrow and parse_block(self.sheet, block, self._length, numeric, wanted))
                or self._with_numbers_unsplit(block, numeric, wanted)
                or self._cell_by_cell(block, numeric, wanted)
            )
            for column, cells in zip(blank, texts[len(textual) :], strict=True):
                _check_blank(block.numbers, cells, column)
            lines = _line_numbers(block)
            yield Batch(lines, values.reshape(len(lines), len(numeric)), texts[: len(textual)])
        self.sheet.numbers.finish()

    def _holds_remarks(self, column: int) -> bool:
        if not REMARKS.fullmatch(self.names[column]):
            return False
        return 2 * sum(map(is_number, self.sample(column))) <= len(self.rows)

    def _with_numbers_unsplit(self, block: Block, numeric: list[int], textual: list[int]) -> Parsed | None:
        """The quick way, for many plain numbers side by side: only the cells around them are split."""
        mark, before, after = self.sheet.delimiter, numeric[0], self._length - 1 - numeric[-1]
        width = before + 1 + after
        if len(numeric) < 5 or width + len(numeric) - 1 != self._length:
            return None
        runs, around = [], []
        for line in block.lines:
            rest = line.split(mark, before)[-1]
            runs.append(run := rest.rsplit(mark, after)[0])
            around.append(f"{line[: len(line) - len(rest)]}0{rest[len(run) :]}")
        text = f"{mark}{ROW_END}{mark}".join(runs) + mark + ROW_END
        values = None if mark == " " and "  " in f" {text} " else self.sheet.numbers.of_run(text, mark)
        cells = self.sheet.cells(around, width)
        if values is None or cells is None or len(values) != len(runs) * (len(numeric) + 1):
            return None
        values = values.reshape(len(runs), -1)
        is_end = values == float(ROW_END)
        if not is_end[:, -1].all() or np.count_nonzero(is_end) != len(runs):
            return None
        starts = (column - (column > before) * (len(numeric) - 1) for column in textual)
        return values[:, :-1], [TextColumn.of(cells[start::width]) for start in starts]

    def _cell_by_cell(self, block: Block, numeric: list[int], textual: list[int]) -> Parsed:
        width, count = self._length, len(numeric)
        cells = self.sheet.cells(block.lines, width) or [
            cell
            for number, row in zip(block.numbers, self.sheet.rows(*block), strict=True)
            for cell in self._fitted(number, row)
        ]
        chosen = [""] * (count * len(block.lines))
        for index, column in enumerate(numeric):
            chosen[index::count] = cells[column::width]
        values = self.sheet.numbers.of_cells(
            chosen, lambda at: place(block.numbers[at // count], numeric[at % count])
        )
        return values, [TextColumn.of(cells[column::width]) for column in textual]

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
        if extra is not None or len(row) < self._needed:
            fault = "A cell is lacking" if extra is None else "There is a cell too many"
            raise InputError(
                f"{fault} at {place(number, len(row) if extra is None else extra)}: the table has "
                f"{self.width:,} columns. Quote any cell that holds the delimiter."
            )
        return (row + [""] * (self._length - len(row)))[: self._length]


def _line_numbers(block: Block) -> Integers:
    span = np.arange(block.numbers[0], block.numbers[-1] + 1)
    return span if len(span) == len(block.numbers) else np.array(block.numbers)


def _check_blank(lines: Sequence[int], cells: TextColumn, column: int) -> None:
    if any(cells.words):
        number = next(compress(lines, cells.cells()))
        raise InputError(
            f"There is a value at {place(number, column)}, in a column that has no name and starts out "
            "empty. Remove it, or give the column a name."
        )

"""The first and last rows of a table, from which its layout is found."""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from proximap_service.formats.sources.block import EMPTY, Block
from proximap_service.formats.sources.cells import NUMBER, filled_width, is_word, kind_of

# A sample takes so many lines from each end, or fewer if they are long.
HEAD_LINES, HEAD_CHARACTERS, FEWEST_HEAD_LINES = 60, 100_000, 6
NOTE_LINES, NOTE_CHARACTERS, ROWS_ABOVE_NOTES = 30, 1000, 3
LEADING_CELLS = 50  # How many of a row's cells show what kind of row it is.
FURTHER_ROWS = 3000
WIDEST_LIST = 30  # A table with more columns is a list of pairs only if an option names them.

Numbered = tuple[int, str]  # A line's number from 1, and its text.


@dataclass(frozen=True)
class Row:
    """A line that holds something. `index` counts only such lines, from 0."""

    number: int
    index: int
    text: str
    cells: list[str]

    @cached_property
    def width(self) -> int:
        """How many cells the row has, without the empty ones at its end."""
        return filled_width(self.cells)

    @cached_property
    def kinds(self) -> str:
        """A letter for the kind of each leading cell."""
        return "".join(map(kind_of, self.cells[: min(self.width, LEADING_CELLS)]))

    @property
    def numbers(self) -> int:
        """How many of the leading cells are numbers."""
        return self.kinds.count(NUMBER)

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


@dataclass(frozen=True)
class Sample:
    """Rows from both ends of a table; all of them if it is short.

    Attributes:
        rows: In their order. A jump in `Row.index` shows where rows were left out.
        delimiter: What parted the cells. It is a tab if they were stored apart.
        kind: The format, such as `xlsx`, of a file that is not text.
        has_margins: Whether the format has room for titles and notes.
        text_columns: Those that are stored or quoted as text, in a table that has other columns as numbers.
        hidden_columns: Those that a spreadsheet does not show.
        further: Returns a column's cells in up to some thousand first rows, which show whether values recur.
    """

    rows: list[Row]
    delimiter: str
    kind: str | None = None
    has_margins: bool = True
    text_columns: frozenset[int] = frozenset()
    hidden_columns: frozenset[int] = frozenset()
    further: Callable[[int], list[str]] = lambda column: []

    @property
    def is_spaced(self) -> bool:
        return self.delimiter == " "

    @cached_property
    def typical(self) -> Row:
        """A row with the most common pattern of numbers and text; of several, with the most numbers."""
        rows = self.rows[:HEAD_LINES]
        patterns = [tuple(map(NUMBER.__eq__, row.kinds)) for row in rows]
        counts = Counter(patterns)
        # A pattern needs three lines to count as common: a triangle's last row and a note may share one.
        ranks = [(any(each), max(2, counts[each]), sum(each)) for each in patterns]
        return rows[ranks.index(max(ranks))]

    def is_like_a_row(self, row: Row) -> bool:
        """Tell whether a line is as wide as the typical row, and has values under that row's numbers."""
        kinds = zip(row.cells[1:], self.typical.kinds[1:], strict=False)
        values = [cell for cell, kind in kinds if kind == NUMBER]
        is_wide = len(row.cells) >= self.typical.width and row.width > 1
        return is_wide and any(values) and not any(map(is_word, values))

    def is_set_apart(self, at: int) -> bool:
        """Tell whether an empty line follows `rows[at]`, in a file that is not double-spaced."""
        if not 0 <= at < len(self.rows) - 1:
            return False
        row, below = self.rows[at : at + 2]
        is_next = below.index == row.index + 1
        return is_next and below.number - row.number - row.text.count("\n") > self._spacing

    @cached_property
    def _spacing(self) -> int:
        return min(below.number - row.number for row, below in pairwise(self.rows))


def first_lines(lines: Iterable[Numbered]) -> list[Numbered]:
    """Return the lines at the start of a file that a sample takes."""
    head, size = list[Numbered](), 0
    for line in lines:
        head.append(line)
        size += len(line[1])
        if len(head) == HEAD_LINES or (size > HEAD_CHARACTERS and len(head) >= FEWEST_HEAD_LINES):
            break
    return head


def last_lines(blocks: Iterable[Block]) -> tuple[list[Numbered], int]:
    """Return the lines at the end of a file that a sample takes, and how many lines there are in all.

    These are all that are short enough for notes, and a few rows above them.
    """
    count, most, last = 0, NOTE_LINES + ROWS_ABOVE_NOTES, deque[Block]()
    for block in blocks:
        count += len(block.lines)
        last.append(block)
        while len(last) > 1 and not _has_too_few([*last][1:], most):
            last.popleft()
    lines = [line for block in last for line in zip(block.numbers[-most:], block.lines[-most:], strict=True)]
    notes = next((at for at, (_, text) in enumerate(reversed(lines)) if _is_long(text)), most)
    return lines[-min(notes + ROWS_ABOVE_NOTES, most) :], count


def _has_too_few(blocks: Sequence[Block], most: int) -> bool:
    """Tell whether a sample could need lines from before these blocks."""
    if sum(len(block.lines) for block in blocks) >= most:
        return False
    return sum(_is_long(text) for block in blocks for text in block.lines) < ROWS_ABOVE_NOTES


def _is_long(text: str) -> bool:
    return len(text) >= NOTE_CHARACTERS and len(text.rstrip(EMPTY)) >= NOTE_CHARACTERS


def rows_of(
    head: list[Numbered], tail: list[Numbered], count: int, split: Callable[[list[Numbered]], list[list[str]]]
) -> list[Row]:
    """Join the first and the last of `count` lines into the rows of a sample."""
    lines = dict(enumerate(head)) | dict(enumerate(tail, count - len(tail)))
    cells = split(list(lines.values()))
    return [
        Row(line[0], index, line[1], row) for (index, line), row in zip(lines.items(), cells, strict=True)
    ]

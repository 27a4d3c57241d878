"""How a table is to be read. Detection makes one plan from a sample, and a reader carries it out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Literal

from proximap.errors import InputError, quoted
from proximap_service.formats.outlines import Outline
from proximap_service.formats.sources.cells import Cell, is_whole, is_word, shown
from proximap_service.formats.sources.sample import Row

MOST_NAMED = 12  # Columns, in a message.


@dataclass(frozen=True)
class Frame:
    """Where a table stands in its file.

    Attributes:
        rows: Those of its rows that were sampled. The first and the last are among them.
        header: The line that names the columns.
        names: One for each column. It is empty for a column without a name.
        margins: The lines around the table that no rule has explained, such as titles and notes.
    """

    rows: list[Row]
    header: Row | None
    names: list[str]
    margins: list[Row]
    _columns: dict[int, list[str]] = field(default_factory=dict, init=False, repr=False, compare=False)

    @property
    def lines(self) -> range:
        return range(self.rows[0].number, self.rows[-1].number + 1)

    @property
    def height(self) -> int:
        """How many rows the whole table has."""
        return self.rows[-1].index - self.rows[0].index + 1

    def cells(self, column: int) -> list[str]:
        """Return a column's sampled cells."""
        if column not in self._columns:
            self._columns[column] = [row.cells[column] for row in self.rows if column < len(row.cells)]
        return self._columns[column]

    def name(self, column: int) -> str:
        """Return a column's name, or else its number from 1."""
        return "".join(self.names[column : column + 1]) or str(column + 1)

    def title(self, column: int) -> str:
        """Return how a message speaks of a column."""
        name = "".join(self.names[column : column + 1])
        return f"{column + 1} ({quoted(name)})" if name else str(column + 1)

    def find(self, name: str, option: str) -> int:
        """Return the column that an option names."""
        if (column := self.look_up(name)) is not None:
            return column
        known = ", ".join(map(self.title, range(min(len(self.names), MOST_NAMED))))
        raise InputError(
            f"`{option}` names {quoted(name)}, but there is no one such column. Give a name or a number: "
            f"{known}{', ...' * (len(self.names) > MOST_NAMED)}.",
            field=option,
        )

    def look_up(self, name: str) -> int | None:
        """Return the one column that has this name, or else this number from 1."""
        for same in (str.strip, str.casefold):
            found = [column for column, given in enumerate(self.names) if same(given) == same(name.strip())]
            if len(found) == 1:
                return found[0]
        return int(name) - 1 if is_whole(name) and 1 <= int(name) <= len(self.names) else None


@dataclass(frozen=True, kw_only=True)
class Plan:
    """How to read a table.

    `skipped` says, for each column of numbers that is passed over unasked, why that is and which option keeps
    it.
    """

    frame: Frame
    skipped: Mapping[int, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Sides:
    """What stands beside the values in each row of a matrix.

    Attributes:
        label: Where the row's label is.
        left_out: Columns of remarks, totals or nothing.
        is_spaced: Whether spaces part the cells, so that a label may be several of them.
        has_remarks: Whether, between spaces, the words after the values are remarks.
    """

    label: Literal["first", "last", "diagonal"] | None
    left_out: frozenset[int] = frozenset()
    is_spaced: bool = False
    has_remarks: bool = False

    def kept(self, cells: Sequence[Cell], first_column: int = 0) -> Sequence[Cell]:
        """Return the cells that are not left out."""
        if not self.left_out:
            return cells
        return [cell for column, cell in enumerate(cells, first_column) if column not in self.left_out]

    def split(self, cells: Sequence[Cell]) -> tuple[str, Sequence[Cell]]:
        """Return a row's label and its values."""
        cells = self.kept(cells)
        if self.label is None or not cells:
            return "", cells
        if self.label == "diagonal":
            at = next((at for at, cell in enumerate(cells) if is_word(cell)), len(cells))
            return "".join(map(shown, cells[at : at + 1])), [*cells[:at], "", *cells[at + 1 :]]
        if self.label == "last":
            last = max((at for at, cell in enumerate(cells) if cell != ""), default=0)
            words = (at for at, cell in enumerate(cells) if at and is_word(cell))
            start = next(words, last) if self.is_spaced else last
            return " ".join(filter(None, map(shown, cells[start:]))), cells[:start]
        if not self.is_spaced:
            return shown(cells[0]), cells[1:]
        is_numbered = str(cells[0]).replace(".", "").isdigit()
        label = [cells[0], *takewhile(_runs_on, () if is_numbered else cells[1:])]
        values = cells[len(label) :]
        values = list(takewhile(lambda cell: not is_word(cell), values)) if self.has_remarks else values
        return " ".join(map(shown, label)), values

    def column_of(self, value: int) -> int:
        """Return the column of the file in which a row's value with this index stands."""
        column = value + (self.label == "first")
        for other in sorted(self.left_out):
            column += other <= column
        return column


def _runs_on(cell: Cell) -> bool:
    """Tell whether a cell between spaces still belongs to the label. A mistyped number does not."""
    return is_word(cell) and not str(cell).lstrip("-+−.")[:1].isdigit()


@dataclass(frozen=True, kw_only=True)
class MatrixPlan(Plan):
    """A square or a triangle.

    Attributes:
        heading: The header's cells above the labels and the values.
        diagonal: Its constant value: NaN if it is blank, and None if it varies or is absent.
        must_match: Whether a header that fits neither the labels nor the size is a fault, and not a title.
    """

    sides: Sides
    outline: Outline
    heading: list[str]
    diagonal: float | None
    must_match: bool


@dataclass(frozen=True, kw_only=True)
class CondensedPlan(Plan):
    """The distances one after another, in the order of scipy's `pdist`."""


@dataclass(frozen=True, kw_only=True)
class PhylipPlan(Plan):
    """The rows of a PHYLIP file that announces `count` objects."""

    count: int


@dataclass(frozen=True, kw_only=True)
class ColumnsPlan(Plan):
    """A table with one kind of thing in each column.

    Attributes:
        length: How many cells a row has, with any empty ones at its end.
        needed: How many of those it must have.
        blank: The columns that have no name and start out empty. They must stay so.
    """

    length: int
    needed: int
    blank: list[int]


@dataclass(frozen=True, kw_only=True)
class PairsPlan(ColumnsPlan):
    """A row for each pair or edge.

    Attributes:
        ends: For each of the two objects, the columns that together make its label.
        value: The column of distances or lengths. Without one, each length is 1.
        value_name: What the file calls those values.
        source: The column that names each pair's source.
        may_have_header: Whether a first edge that is joined to no other is to be asked about.
    """

    ends: list[list[int]]
    value: int | None
    value_name: str = ""
    source: int | None = None
    are_edges: bool = False
    may_have_header: bool = False


@dataclass(frozen=True, kw_only=True)
class PointsPlan(ColumnsPlan):
    """A row for each object, or if it `is_turned`, a row for each feature.

    Attributes:
        features: The columns of values, in rising order.
        categories: Those of them that hold text.
        label: The column that names the rows.
        texts: All the columns that could say that a row is a total.
        keeps_totals: As the option says.
        kept: The columns that the caller wants as features, whatever they look like.
    """

    features: list[int]
    categories: list[int]
    label: int | None
    group: int | None
    texts: list[int]
    is_turned: bool
    keeps_totals: bool | None
    kept: frozenset[int]


@dataclass(frozen=True, kw_only=True)
class LongPlan(ColumnsPlan):
    """A row for each cell of a table. A cell that is not listed holds `unlisted`.

    Unless the layout `is_stated` by the options, both ids must turn out to recur.
    """

    row: int
    column: int
    value: int
    unlisted: float
    is_stated: bool

"""A table of metadata, and its values in the order of the objects.

Only the objects' own rows are read. So controls, comments and totals change neither a column's type nor
whether the table is accepted.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from proximap.arrays import Floats
from proximap.errors import InputError, LimitError, quoted
from proximap.inputs.containers import Variable
from proximap_service.formats.errors import place
from proximap_service.formats.map_csv import label_of_cell
from proximap_service.formats.text.cells import is_missing, is_number, is_whole, zero_padded
from proximap_service.formats.text.numbers import Numbers

TYPES, MISSING = ("#q2:types", "#sk:types"), ("#q2:missing", "#sk:missing")
# Fewer than among numbers, since `None`, `-` and `Na` are categories too.
NO_CATEGORY = frozenset(["", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null"])
# The terms of the sequence archives (INSDC).
NOT_GIVEN = re.compile(
    r"missing(?::.*)?|not[ _](?:applicable|collected|provided)|restricted[ _]access", re.IGNORECASE
)
NOT_MEASURED = re.compile(r"unknown|unspecified|n\.?[ad]\.?|not (?:available|measured)", re.IGNORECASE)


@dataclass(slots=True)
class Row:
    line: int
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


NO_ROW = Row(0, [])


@dataclass(frozen=True, kw_only=True)
class Metadata:
    """The cells of a table, as text.

    Attributes:
        field: The data field that it stands for.
        header: Its first row.
        rows: All below that, comments included.
        margin: How many columns of the file lie before the labels.
        delimiter: What parted the cells.
        decimal: The decimal mark, if the format settles it.
        is_typed: Whether the format stores numbers as such, which drops the zeros of an id such as 007.
        text_columns: The columns that the format stores as text.
        label_length: The limit on a category's length.
    """

    field: str
    header: Row
    rows: list[Row]
    margin: int
    delimiter: str
    decimal: str | None
    is_typed: bool
    text_columns: list[int]
    label_length: int

    @property
    def names(self) -> list[str]:
        return list(filter(None, self.header.cells[1:]))

    def matched(self, labels: Sequence[str]) -> list[Variable] | Floats:
        """The field's value for the objects with these labels."""
        return self._variables(labels) if self.field == "variables" else self._positions(labels)

    def _variables(self, labels: Sequence[str]) -> list[Variable]:
        if self._lacks_header(labels):
            raise self._fault(f"Line {self.header.line} is an object's row. Put a header above it.")
        rows = self._rows_of(labels)
        numbers = self._numbers(
            rows, [column for column in self._columns(rows) if self._is_numeric(rows, column)]
        )
        return [
            Variable(self._name(column), numbers=numbers[column])
            if column in numbers
            else Variable(self._name(column), categories=self._categories(rows, column))
            for column in self._columns(rows)
        ]

    def _positions(self, labels: Sequence[str]) -> Floats:
        """The columns of numbers, with NaN for an object that has no row. The header may be absent."""
        if self._lacks_header(labels):
            unnamed = Row(0, [""] * len(self.header.cells))
            return replace(self, header=unnamed, rows=[self.header, *self.rows])._positions(labels)
        rows = self._rows_of(labels)
        axes = [
            column
            for column in self._columns(rows)
            if 2 * sum(is_number(row.cell(column)) for row in rows)
            >= sum(bool(row.cell(column)) for row in rows)
            > 0
        ]
        if not axes:
            raise self._fault("There is no column of numbers beside the labels.")
        return np.column_stack(list(self._numbers(rows, axes).values()))

    def _lacks_header(self, labels: Sequence[str]) -> bool:
        corner = self.header.cells[0]
        return corner in labels and all(row.cells[0] != corner for row in self.rows)

    def _rows_of(self, labels: Sequence[str]) -> list[Row]:
        """Each object's row, or `NO_ROW`."""
        wanted = [_key(label) for label in labels]
        keys = [_key(row.cells[0]) for row in self.rows]
        known = set(wanted)
        if self.is_typed:  # A number stands for the one id, such as 007, that has its value.
            codes = [key for key in known - set(keys) if is_whole(key)]
            counts = Counter(map(int, codes))
            padded = {str(int(key)): key for key in codes if counts[int(key)] == 1}
            keys = [key if key in known else padded.get(key, key) for key in keys]
        found: dict[str, Row] = {}
        for key, row in zip(keys, self.rows, strict=True):
            if key in known and (first := found.setdefault(key, row)).cells[1:] != row.cells[1:]:
                raise self._fault(
                    f"Lines {first.line} and {row.line} both have the label {quoted(key)}. Keep one."
                )
        if not found:
            example = next((key for key in keys if not key.startswith("#")), keys[0])
            raise self._fault(
                f"No label in the first column, such as {quoted(example)}, is an object's, such as "
                f"{quoted(labels[0])}. If the objects are the columns of the data, pass objects_in=columns."
            )
        return [found.get(key, NO_ROW) for key in wanted]

    def _columns(self, rows: list[Row]) -> list[int]:
        """Those that have a name or a value."""
        width = len(self.header.cells)
        for row in rows:
            if any(row.cells[width:]):
                raise self._fault(
                    f"Line {row.line} has more cells than the header. Quote any that holds the delimiter."
                )
        columns = range(1, width)
        return [at for at in columns if self.header.cells[at] or any(row.cell(at) for row in rows)]

    def _name(self, column: int) -> str:
        return self.header.cells[column] or str(self.margin + column + 1)

    def _directive(self, names: tuple[str, ...], column: int) -> str:
        """A column's cell in one of QIIME 2's rows of directives, which stand under the header."""
        return next((row.cell(column).lower() for row in self.rows[:8] if row.cells[0].lower() in names), "")

    def _is_numeric(self, rows: list[Row], column: int) -> bool:
        declared = self._directive(TYPES, column)
        if declared not in ("", "numeric", "categorical"):
            raise self._fault(
                f"The type of {quoted(self._name(column))} is {quoted(declared)}, not numeric or categorical."
            )
        if declared or column in self.text_columns:
            return declared == "numeric"
        cells = [cell for cell in {row.cell(column) for row in rows} if not _is_no_number(cell)]
        numbers = list(filter(is_number, cells))
        if len(numbers) == len(cells):
            return bool(cells) and not zero_padded(cells)
        # Measurements with a slip, such as <0.1, would otherwise become a category for each value.
        return 2 * sum("." in cell or "," in cell for cell in numbers) > len(cells) > 3

    def _numbers(self, rows: list[Row], columns: list[int]) -> dict[int, Floats]:
        def where(column: int, index: int) -> str:
            return f"{place(rows[index].line, self.margin + column)} ({quoted(self._name(column))})"

        # Between tabs, as in QIIME 2's files, a point never groups thousands.
        reader = Numbers(
            ";" if self.delimiter == ";" else ",", {"point": ".", "comma": ","}.get(self.decimal or "")
        )
        values = {}
        try:
            for column in columns:
                cells = ["" if _is_no_number(cell := row.cell(column)) else cell for row in rows]
                values[column] = reader.of_cells(cells, lambda index, at=column: where(at, index))  # type: ignore[misc]
            reader.finish()
        except InputError as error:
            if error.field == "decimal":  # That option is the data's alone.
                cause = str(error).rpartition(". ")[0]
                raise self._fault(f"{cause}. Use one decimal mark, and no thousands separator.") from None
            advice = " A `#q2:types` row can make the column categorical." * (self.field == "variables")
            raise self._fault(f"{error}{advice}") from None
        return values

    def _categories(self, rows: list[Row], column: int) -> list[str | None]:
        cells = [row.cell(column) for row in rows]
        if len(longest := max(cells, key=len)) > self.label_length:
            where = place(rows[cells.index(longest)].line, self.margin + column)
            raise LimitError(
                f"In the file of `{self.field}`: The text at {where} is longer than the limit of "
                f"{self.label_length:,} characters.",
                field=self.field,
            )
        is_literal = self._directive(MISSING, column) in ("blank", "no-missing")
        absent = {cell for cell in set(cells) if cell in NO_CATEGORY or NOT_GIVEN.fullmatch(cell)}
        return [None if not cell or (cell in absent and not is_literal) else cell for cell in cells]

    def _fault(self, message: str) -> InputError:
        return InputError(f"In the file of `{self.field}`: {message}", field=self.field)


def _key(label: str) -> str:
    """An accent can be written in two ways."""
    return unicodedata.normalize("NFC", label_of_cell(label).strip())


def _is_no_number(cell: str) -> bool:
    return not cell[:1].isdigit() and bool(
        is_missing(cell) or NOT_GIVEN.fullmatch(cell) or NOT_MEASURED.fullmatch(cell)
    )

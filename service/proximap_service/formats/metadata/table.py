"""The cells of a table of metadata, and each object's row in it."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from proximap.errors import InputError, quoted
from proximap_service.formats.errors import place
from proximap_service.formats.sources.cells import is_number, is_whole
from proximap_service.formats.writers.map_csv import label_of_cell

# The names that QIIME 2 allows for the column of labels, in any letter case.
ID_HEADER = re.compile(r"#? ?(?:(?:sample|feature|otu)[ _.-]?)?id|#?sample_name", re.IGNORECASE)
DIRECTIVE_ROWS = 8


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
        header: Its first row.
        rows: All below that, comments included.
        margin: How many columns of the file lie before the table.
        delimiter: What parted the cells.
        decimal: The decimal mark, if the format settles it.
        is_typed: Whether the format stores numbers as such, which drops the zeros of an id such as 007.
        text_columns: The columns that the format stores as text.
        label_column: The column of labels.
    """

    header: Row
    rows: list[Row]
    margin: int
    delimiter: str
    decimal: str | None
    is_typed: bool
    text_columns: list[int]
    label_column: int = 0

    def name(self, column: int) -> str:
        return self.header.cell(column) or str(self.margin + column + 1)

    def place(self, row: Row, column: int) -> str:
        return f"{place(row.line, self.margin + column)} ({quoted(self.name(column))})"

    def directive(self, name: str, column: int) -> str:
        """Return a column's cell in a row such as `#q2:types`, which scikit-bio spells `#sk:types`."""
        names = (f"#q2:{name}", f"#sk:{name}")
        rows = (row for row in self.rows[:DIRECTIVE_ROWS] if row.cell(self.label_column).lower() in names)
        return next(rows, NO_ROW).cell(column).lower()

    def value_columns(self, rows: list[Row]) -> list[int]:
        """Return the columns beside the labels that have a name, or a value in one of `rows`."""
        width = len(self.header.cells)
        if long := next((row for row in rows if any(row.cells[width:])), None):
            raise InputError(
                f"Line {long.line} has more cells than the header. Quote any that holds the delimiter."
            )
        columns = (column for column in range(width) if column != self.label_column)
        return [at for at in columns if self.header.cells[at] or any(row.cell(at) for row in rows)]

    def fitted_to(self, labels: Sequence[str]) -> "Metadata":
        """Return the table with what only the labels show: a lacking header, or later labels."""
        known, corner = set(map(_key, labels)), self.header.cells[0]
        if _key(corner) in known and all(row.cells[0] != corner for row in self.rows):
            return replace(self, header=Row(0, [""] * len(self.header.cells)), rows=[self.header, *self.rows])
        if any(_key(row.cells[0]) in known for row in self.rows):
            return self
        for column, name in enumerate(self.header.cells):
            shared = known.intersection(_key(row.cell(column)) for row in self.rows)
            # Any column of numbers may hold those of the objects by chance.
            if shared and (ID_HEADER.fullmatch(name) or not all(map(is_number, shared))):
                return replace(self, label_column=column)
        return self

    def rows_of(self, labels: Sequence[str], whose: str = "an object's") -> list[Row]:
        """Return each object's row, or `NO_ROW`."""
        wanted = list(map(_key, labels))
        keys = [_key(row.cell(self.label_column)) for row in self.rows]
        known = set(wanted)
        if self.is_typed:  # A number stands for the one id, such as 007, that has its value.
            codes = [key for key in known.difference(keys) if is_whole(key)]
            counts = Counter(map(int, codes))
            padded = {str(int(key)): key for key in codes if counts[int(key)] == 1}
            keys = [key if key in known else padded.get(key, key) for key in keys]
        found: dict[str, Row] = {}
        for key, row in zip(keys, self.rows, strict=True):
            if key in known and (first := found.setdefault(key, row)).cells != row.cells:
                raise InputError(
                    f"Lines {first.line} and {row.line} both have the label {quoted(key)}. Keep one."
                )
        if not found:
            example = next((key for key in keys if not key.startswith("#")), keys[0])
            raise InputError(
                f"No label in the first column, such as {quoted(example)}, is {whose}, such as "
                f"{quoted(labels[0])}. If the objects are the columns of the data, pass objects_in=columns."
            )
        return [found.get(key, NO_ROW) for key in wanted]


def _key(label: str) -> str:
    """Return a label as it is matched: without escapes, and with one spelling of its accents."""
    return unicodedata.normalize("NFC", label_of_cell(label).strip())

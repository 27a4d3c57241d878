"""Finds the header and the rows of a table of metadata, as QIIME 2, R, pandas and spreadsheets write it.

Such a table need not hold a number, so the rules that find a table of data do not serve.
"""

import re
import sys
from collections import Counter
from itertools import islice, takewhile
from operator import not_

from proximap.errors import InputError
from proximap.inputs.variables import check_variable_count
from proximap_service.formats.budget import STRING_BYTES
from proximap_service.formats.errors import UnreadableError
from proximap_service.formats.metadata.table import ID_HEADER, Metadata, Row
from proximap_service.formats.options import FileOptions
from proximap_service.formats.sources.cells import filled_width, is_whole, shown
from proximap_service.formats.sources.lines import Text
from proximap_service.formats.sources.sample import HEAD_LINES
from proximap_service.formats.sources.source import Source
from proximap_service.formats.sources.table import Table
from proximap_service.formats.tables import table_of

BATCH_ROWS = 256


def read_metadata(source: Source) -> Metadata:
    """Return the header and the rows, as text. Which of them are the objects' is found later, by label."""
    if isinstance(source, Text):  # A label or the header may start with # too.
        source = source.with_comments(lambda number, line: False)
    table = table_of(source, FileOptions())
    table.has_comments, delimiter = False, table.delimiter
    rows = _rows(table)
    margin = min((len(list(takewhile(not_, row.cells))) for row in _table_rows(rows)), default=0)
    rows = [Row(row.line, row.cells[margin:]) for row in rows if any(row.cells[margin:])] if margin else rows
    first = _header_index(rows)
    header, rows = rows[first], rows[first + 1 :]
    body = _table_rows(rows)
    if not rows:
        raise InputError("The table has a header, but no rows.")
    if delimiter != "," and _lacks_corner(header, body):  # Unquoted decimal commas would look so too.
        header = Row(header.line, ["", *header.cells])
    if _starts_with_index(header, body):
        margin += 1
        header, *rows = (Row(row.line, row.cells[1:]) for row in (header, *rows) if any(row.cells[1:]))
    check_variable_count(_width(header) - 1)
    typed = sorted(table.sample.text_columns - ({margin} if table.kind is None else set()))
    return Metadata(
        header=header,
        rows=rows,
        margin=margin,
        delimiter=delimiter,
        decimal="point" if table.kind and table.numbers.mark else None,
        is_typed=table.kind is not None,
        text_columns=[column - margin for column in typed],
    )


def _rows(table: Table) -> list[Row]:
    rows: list[Row] = []
    numbered = table.rows(range(1, sys.maxsize))
    while some := [Row(number, list(map(shown, cells))) for number, cells in islice(numbered, BATCH_ROWS)]:
        table.budget.reserve(
            sum(sum(map(len, row.cells)) + STRING_BYTES * (len(row.cells) + 3) for row in some)
        )
        rows += (row for row in some if any(row.cells))
        table.budget.limits.check_rows(len(rows) - HEAD_LINES)
    return rows


def _table_rows(rows: list[Row]) -> list[Row]:
    """Return the first rows that are neither comments nor titles."""
    plain = (row for row in rows if not row.cells[0].startswith("#") and sum(map(bool, row.cells)) > 1)
    return list(islice(plain, HEAD_LINES))


def _header_index(rows: list[Row]) -> int:
    head = rows[:HEAD_LINES]
    widths = Counter(map(_width, _table_rows(rows)))
    usual = max(widths, key=widths.__getitem__, default=2)
    for index, row in enumerate(head):
        if _width(row) > 1 and any(map(ID_HEADER.fullmatch, row.cells[: 1 + (not row.cells[0])])):
            if index:
                _check_one_header(head[index - 1], row)
            return index
    for index, row in enumerate(head):
        if row.cells[0].startswith("#"):  # It is a header, such as `#NAME,site`, only if it is made like one.
            if re.fullmatch(r"#\w\S*", row.cells[0]) and all(row.cells[:usual]) and _width(row) >= usual:
                return index
        elif _width(row) >= max(2, usual - 1) and 2 * sum(map(bool, row.cells)) >= usual:
            return index
    raise UnreadableError(
        "There is no table here. It needs a header, a first column of labels, and a column of values."
    )


def _check_one_header(above: Row, header: Row) -> None:
    """Refuse a header right under a line that names each column too. Either could be meant."""
    is_full = _width(above) == _width(header) > 2 and all(above.cells[1 : _width(header)])
    if is_full and above.line + 1 == header.line and not above.cells[0].startswith("#"):
        raise InputError(f"Lines {above.line} and {header.line} could both be the header. Remove one.")


def _lacks_corner(header: Row, rows: list[Row]) -> bool:
    """Tell whether the header has no cell above the row names, as R writes it."""
    is_short = bool(rows) and all(_width(row) > len(header.cells) for row in rows)
    return is_short and not ID_HEADER.fullmatch(header.cells[0])


def _starts_with_index(header: Row, rows: list[Row]) -> bool:
    """Tell whether R or pandas has put the rows' numbers before a column of ids."""
    is_named = len(header.cells) > 2 and not header.cells[0] and ID_HEADER.fullmatch(header.cells[1])
    return bool(is_named) and all(is_whole(row.cells[0]) for row in rows)


def _width(row: Row) -> int:
    return filled_width(row.cells)

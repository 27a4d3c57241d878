"""Finds the header and the rows of a table of metadata, as QIIME 2, R, pandas and spreadsheets write it.

Such a table need not hold a number, so the rules that find a table of data do not serve.
"""

import re
from collections import Counter
from itertools import chain, islice, takewhile
from operator import not_

from proximap.errors import InputError
from proximap.inputs.variables import check_variable_count
from proximap_service.formats.budget import STRING_BYTES
from proximap_service.formats.errors import UnreadableError
from proximap_service.formats.metadata.table import ID_HEADER, Metadata, Row
from proximap_service.formats.options import FileOptions
from proximap_service.formats.sources.cells import filled_width, is_whole
from proximap_service.formats.sources.lines import Text
from proximap_service.formats.text.sheet import DELIMITERS, EXCEL_DELIMITER, HEAD_LINES, split_rows


def read_metadata(text: Text) -> Metadata:
    text.is_comment = lambda number, line: False  # A label or the header may start with # too.
    lines = list(islice(chain.from_iterable(block.lines for block in text.blocks()), HEAD_LINES))
    settled = text.settle(FileOptions())
    delimiter = DELIMITERS[settled.delimiter] if settled.delimiter else _likely_delimiter(lines)
    rows = _rows(text, delimiter)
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
    typed = list(filter(text.stored.holds_text, text.stored.texts)) if text.stored else []
    return Metadata(
        header=header,
        rows=rows,
        margin=margin,
        delimiter=delimiter,
        decimal=settled.decimal,
        is_typed=text.kind is not None,
        text_columns=[column - margin for column in typed],
    )


def _rows(text: Text, delimiter: str) -> list[Row]:
    rows: list[Row] = []
    for numbers, lines in text.blocks():
        cells = split_rows(numbers, lines, delimiter)
        text.budget.reserve(sum(map(len, lines)) + STRING_BYTES * sum(len(row) + 3 for row in cells))
        stripped = (list(map(str.strip, row)) for row in cells)
        rows += (row for row in map(Row, numbers, stripped) if any(row.cells))
        text.budget.limits.check_rows(len(rows) - HEAD_LINES)
    return rows


def _likely_delimiter(lines: list[str]) -> str:
    """The one that cuts the most lines into equally many cells. Spaces count only if no other does."""
    if lines and (declared := EXCEL_DELIMITER.fullmatch(lines[0])):
        return declared[1]
    lines = [line for line in lines if not line.startswith("#") or ID_HEADER.match(line)] or lines
    bare = [re.sub(r'"[^"]*"', "", line) for line in lines]

    def agreement(mark: str) -> float:
        counts = Counter(line.count(mark) for line in bare if mark in line)
        if mark in "\t ":  # A tab is no part of any text, and QIIME 2 lets rows end early.
            return counts.total() if mark == "\t" else 0.5
        return max(counts.values(), default=0)

    return max(DELIMITERS.values(), key=agreement)


def _table_rows(rows: list[Row]) -> list[Row]:
    """The first rows that are neither comments nor titles."""
    plain = (row for row in rows if not row.cells[0].startswith("#") and sum(map(bool, row.cells)) > 1)
    return list(islice(plain, HEAD_LINES))


def _header_index(rows: list[Row]) -> int:
    head = rows[:HEAD_LINES]
    widths = Counter(map(_width, _table_rows(rows)))
    usual = max(widths, key=widths.__getitem__, default=2)
    for index, row in enumerate(head):
        if _width(row) > 1 and any(map(ID_HEADER.fullmatch, row.cells[: 1 + (not row.cells[0])])):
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


def _lacks_corner(header: Row, rows: list[Row]) -> bool:
    """R leaves out the cell above the row names."""
    is_short = bool(rows) and all(_width(row) > len(header.cells) for row in rows)
    return is_short and not ID_HEADER.fullmatch(header.cells[0])


def _starts_with_index(header: Row, rows: list[Row]) -> bool:
    """Whether R or pandas has put the rows' numbers before a column of ids."""
    is_named = len(header.cells) > 2 and not header.cells[0] and ID_HEADER.fullmatch(header.cells[1])
    return bool(is_named) and all(is_whole(row.cells[0]) for row in rows)


def _width(row: Row) -> int:
    return filled_width(row.cells)

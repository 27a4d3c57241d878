"""Well-formed lines of a long table, split and converted by pyarrow with no Python object for a cell."""

from codecs import BOM_UTF8
from typing import Any

import numpy as np

from proximap.arrays import Floats
from proximap_service.formats.sources.arrow_arrays import as_numpy, copy_rows
from proximap_service.formats.sources.arrow_texts import stripped
from proximap_service.formats.sources.block import Block
from proximap_service.formats.sources.cells import MISSING
from proximap_service.formats.sources.column import TextColumn
from proximap_service.formats.sources.table import Body

NULLS = sorted({"NaN", *(spell(cell) for cell in MISSING for spell in (str.lower, str.upper, str.title))})
NO_MARK = "\r"  # Until the decimal mark is known, a number with either one is refused.

Parsed = tuple[Floats, list[TextColumn]]  # The columns of numbers row by row, and those of text.


def parse_block(
    block: Block, delimiter: str, mark: str | None, body: Body, numeric: list[int], textual: list[int]
) -> Parsed | None:
    """Parse these columns of some of the body's lines. Return None if they need a closer look."""
    import pyarrow as pa
    from pyarrow import csv

    content, rows = block.encoded(), len(block.lines)
    if _has_padding(content, delimiter) or not {*numeric}.isdisjoint(textual):
        return None
    names = list(map(str, range(body.length)))
    types = {names[column]: pa.float64() for column in numeric}
    recurring = pa.dictionary(pa.int32(), pa.string())
    types |= {names[column]: pa.string() if column == body.labels else recurring for column in textual}
    try:
        table = csv.read_csv(
            pa.BufferReader(content),
            csv.ReadOptions(use_threads=False, block_size=len(content) + 1, column_names=names),
            csv.ParseOptions(delimiter=delimiter, quote_char=b'"' in content and '"'),
            csv.ConvertOptions(
                column_types=types,
                include_columns=list(types),
                null_values=NULLS,
                check_utf8=False,
                decimal_point=mark or NO_MARK,
            ),
        )
    except ValueError:
        return None
    if table.num_rows != rows or content.startswith(BOM_UTF8):  # pyarrow would drop it from the first label.
        return None
    numbers = table.columns[: len(numeric)]
    values = np.empty((rows, len(numeric)))
    if numeric:
        copy_rows(numbers, values)
    if np.count_nonzero(np.isnan(values)) != sum(each.null_count for each in numbers):
        return None  # pyarrow also takes spellings such as nan(1).
    try:
        return values, [_text_column(table[names[column]], column == body.labels) for column in textual]
    except ValueError:  # A lone surrogate, which UTF-8 cannot hold.
        return None


def _text_column(column: Any, are_distinct: bool) -> TextColumn:
    import pyarrow as pa

    if are_distinct:
        return TextColumn(stripped(column.cast(pa.large_string())), np.arange(len(column)))
    column = column.combine_chunks()
    words = pa.chunked_array([column.dictionary.cast(pa.large_string())])
    return TextColumn(stripped(words), as_numpy([column.indices], np.int32, 0))


def _has_padding(content: bytes, delimiter: str) -> bool:
    """Tell whether blanks start a cell. pyarrow takes each for a delimiter, or for part of the cell."""
    if delimiter == " " and b"\t" in content:
        return True
    if b" " not in content or (delimiter != " " and b'"' not in content):
        return False
    text = np.frombuffer(content, np.uint8)
    is_blank, is_break = text == ord(" "), text == ord("\n")
    starts_cell = is_blank[0] or (is_blank[1:] & (is_break | (text == ord(delimiter)))[:-1]).any()
    return bool(starts_cell or (delimiter == " " and (is_blank[:-1] & is_break[1:]).any()))

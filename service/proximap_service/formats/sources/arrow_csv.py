"""Well-formed lines of a long table, split and converted by pyarrow with no Python object for a cell."""

from codecs import BOM_UTF8

import numpy as np

from proximap.arrays import Floats
from proximap_service.formats.sources.arrow_arrays import as_numpy, copy_rows
from proximap_service.formats.sources.block import Block
from proximap_service.formats.sources.cells import MISSING
from proximap_service.formats.sources.column import TextColumn

NULLS = sorted({"NaN", *(spell(cell) for cell in MISSING for spell in (str.lower, str.upper, str.title))})
NO_MARK = "\r"  # Until the decimal mark is known, a number with either one is refused.

Parsed = tuple[Floats, list[TextColumn]]  # The columns of numbers row by row, and those of text.


def parse_block(
    block: Block, delimiter: str, mark: str | None, width: int, numeric: list[int], textual: list[int]
) -> Parsed | None:
    """Parse these columns of lines that have `width` cells. Return None if they need a closer look."""
    import pyarrow as pa
    from pyarrow import csv

    content, rows = block.encoded(), len(block.lines)
    if _has_padding(content, delimiter) or not {*numeric}.isdisjoint(textual):
        return None
    names = list(map(str, range(width)))
    types = {names[column]: pa.float64() for column in numeric}
    types |= {names[column]: pa.dictionary(pa.int32(), pa.string()) for column in textual}
    try:
        table = csv.read_csv(
            pa.BufferReader(content),
            csv.ReadOptions(use_threads=False, block_size=len(content) + 1, column_names=names),
            csv.ParseOptions(delimiter=delimiter),
            csv.ConvertOptions(
                column_types=types,
                include_columns=list(types),
                null_values=NULLS,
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
    texts = (table[names[column]].combine_chunks() for column in textual)
    return values, [
        TextColumn(list(map(str.strip, each.dictionary.to_pylist())), as_numpy([each.indices], np.int32, 0))
        for each in texts
    ]


def _has_padding(content: bytes, delimiter: str) -> bool:
    """pyarrow neither takes a run of blanks for one delimiter, nor passes over them before a quote."""
    if delimiter == " " and b"\t" in content:
        return True
    if b" " not in content or (delimiter != " " and b'"' not in content):
        return False
    text = np.frombuffer(content, np.uint8)
    is_blank, is_break = text == ord(" "), text == ord("\n")
    starts_cell = is_blank[0] or (is_blank[1:] & (is_break | (text == ord(delimiter)))[:-1]).any()
    return bool(starts_cell or (delimiter == " " and (is_blank[:-1] & is_break[1:]).any()))

"""A map as CSV."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import orjson

from proximap.arrays import Floats
from proximap.results import Alignment, Embedding, Projection
from proximap_service.formats.sources.cells import in_quotes

BLOCK_NUMBERS = 50_000
BLOCK_ROWS = 1_000  # Labels may be long.
FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")
NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')  # A spreadsheet may split at semicolons or tabs, too.
NEEDS_CARE = re.compile(r'[",;=+\-@\t\r\n]')


def map_csv(
    result: Embedding | Alignment | Projection, names: Sequence[str] | None = None
) -> Iterator[bytes]:
    """Yield blocks of UTF-8: a header, then each object's label (or 0-based index) and coordinates.

    `names` are the labels of a result that has none of its own. Any raters follow the objects, and a last
    column, `role`, then tells the two apart.
    """
    header = ",".join(["label", *(f"x{axis + 1}" for axis in range(result.coordinates.shape[1]))])
    labels, raters = getattr(result, "labels", None) or names, getattr(result, "raters", None)
    yield f"{header}{',role' if raters else ''}\n".encode()
    yield from _lines(result.coordinates, labels, ",object" if raters else "")
    if raters:
        numbered = (f"rater {index}" for index in range(len(raters.coordinates)))
        yield from _lines(raters.coordinates, raters.labels or list(numbered), ",rater")


def _lines(table: Floats, names: Sequence[str] | None, ending: str) -> Iterator[bytes]:
    for labels, rows in row_blocks(table, names):
        cells = list(map(text_cell, labels)) if NEEDS_CARE.search("".join(labels)) else labels
        yield "".join([f"{label},{row}{ending}\n" for label, row in zip(cells, rows, strict=True)]).encode()


def row_blocks(table: Floats, names: Sequence[str] | None) -> Iterator[tuple[list[str], list[str]]]:
    """Yield some rows at a time: their names or 0-based indices, and their numbers joined by commas."""
    step = min(BLOCK_NUMBERS // table.shape[1], BLOCK_ROWS)
    for start in range(0, len(table), step):
        block = np.ascontiguousarray(table[start : start + step])
        text = orjson.dumps(block, option=orjson.OPT_SERIALIZE_NUMPY).decode()
        rows = text[2:-2].replace("null", "").split("],[")
        indices = map(str, range(start, start + len(rows)))
        yield list(indices if names is None else names[start : start + step]), rows


def text_cell(label: str) -> str:
    """Return a label as a cell that no spreadsheet runs as a formula."""
    if FORMULA.match(label):
        label = f"'{label}"
    return in_quotes(label) if NEEDS_QUOTES.search(label) else label


def label_of_cell(cell: str) -> str:
    """Take off the quote that `map_csv` puts before a label that looks like a formula."""
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell, 1) else cell

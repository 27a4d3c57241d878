"""A map as CSV."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import orjson

from proximap.results import Alignment, Embedding, Projection

BLOCK_NUMBERS = 50_000
BLOCK_ROWS = 1_000  # Labels may be long.
FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")
NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')  # A spreadsheet may split at semicolons or tabs, too.
NEEDS_CARE = re.compile(r'[",;=+\-@\t\r\n]')


def map_csv(
    result: Embedding | Alignment | Projection, names: Sequence[str] | None = None
) -> Iterator[bytes]:
    """Blocks of UTF-8: a header, then each object's label (or 0-based index) and its coordinates.

    `names` are the labels of a result that has none of its own.
    """
    size, dimensions = result.coordinates.shape
    yield (",".join(["label", *(f"x{axis + 1}" for axis in range(dimensions))]) + "\n").encode()
    names = getattr(result, "labels", names)
    step = min(BLOCK_NUMBERS // dimensions, BLOCK_ROWS)
    for start in range(0, size, step):
        block = np.ascontiguousarray(result.coordinates[start : start + step])
        rows = orjson.dumps(block, option=orjson.OPT_SERIALIZE_NUMPY).decode()[2:-2].split("],[")
        if names is None:
            labels = list(map(str, range(start, start + len(rows))))
        else:
            labels = list(names[start : start + step])
        if NEEDS_CARE.search("".join(labels)):
            labels = list(map(_text_cell, labels))
        yield "".join([f"{label},{row}\n" for label, row in zip(labels, rows, strict=True)]).encode()


def _text_cell(label: str) -> str:
    """A label as a cell that no spreadsheet runs as a formula."""
    if FORMULA.match(label):
        label = f"'{label}"
    return '"' + label.replace('"', '""') + '"' if NEEDS_QUOTES.search(label) else label


def label_of_cell(cell: str) -> str:
    """Takes off the quote that `map_csv` puts before a label that looks like a formula."""
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell, 1) else cell

"""scikit-bio's ordination format, as it, QIIME 2 and `format=ordination` write it. The sites are read."""

import re
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np

from proximap.errors import InputError
from proximap.inputs.data import Data
from proximap_service.formats.budget import Budget
from proximap_service.formats.errors import UnreadableError
from proximap_service.formats.options import FileOptions
from proximap_service.formats.result import FileData
from proximap_service.formats.streams import peek

ORDINATION = (b"Eigvals\t", b"\xef\xbb\xbfEigvals\t")
# The count of eigenvalues, one line of them, and then an empty line or the end of what is looked at.
START = re.compile(rb"[^\t]+\t\d+\t*\r?\n[-+.\deEnaif\t]*+\r?(?:\n\s*(?:Proportion explained\t|\Z)|\Z)")
HEADING = re.compile(rb"([A-Za-z ]+)\t(\d{1,12})(?:\t(\d{1,12}))?\s*")
# What the writer escapes: tabs and line breaks anywhere, and any blank at the start.
ESCAPE = re.compile(r"\\[tnr]|^\\(?:x(?:0[bc]|1[c-f]|20|85|a0)|u(?:1680|200[0-9a]|202[89f]|205f|3000))")
BLOCK_CELLS = 1 << 16

Lines = Iterator[tuple[int, bytes]]


def is_ordination(file: BinaryIO) -> bool:
    """Tell whether a file that starts with `Eigvals` goes on as an ordination does, and not as a table."""
    return START.match(peek(file, 256)) is not None


def read_ordination(file: BinaryIO, options: FileOptions, budget: Budget, _charset: str | None) -> FileData:
    """Read the coordinates of the sites, on all axes, as labelled points."""
    options.refuse_all_but(("input",), "an ordination file")
    if options.input not in ("distances", "points"):
        raise InputError("This ordination file holds the coordinates of a map.", field="input")
    lines = ((number, line) for number, line in enumerate(file, 1) if not line.isspace())
    for title in ("Eigvals", "Proportion explained", "Species"):
        rows, _ = _heading(lines, title)
        for _ in range(rows if title == "Species" else min(rows, 1)):
            _next(lines, title)
    rows, columns = _heading(lines, "Site")
    if not rows or not columns:
        raise InputError("The ordination has no coordinates in its `Site` section.")
    budget.check_objects(rows, points=True)
    budget.take(8 * rows * columns)
    points, labels = np.empty((rows, columns)), []
    for row in range(rows):
        number, line = _next(lines, "Site")
        label, *cells = line.rstrip().split(b"\t", columns)
        try:
            if len(cells) != columns:
                raise ValueError
            points[row] = list(map(float, cells))
            labels.append(_unescaped(label.decode()))
        except ValueError:
            raise _damaged(f"line {number} is not a label in UTF-8 and {columns:,} numbers") from None
        if row % (BLOCK_CELLS // columns + 1) == 0:
            budget.take(0)
    _heading(lines, "Biplot")  # Shows that the last site is whole, and that no more follow.
    budget.take_labels(labels, lambda row: f"of site {row + 1}")
    return FileData(Data(points=points, labels=labels), "ordination", encoding="utf-8")


def _heading(lines: Lines, title: str) -> tuple[int, int]:
    """Read the line that opens a section, and return the rows and columns that it states."""
    number, line = _next(lines, title)
    found = HEADING.fullmatch(line.removeprefix(b"\xef\xbb\xbf"))
    if not found or found[1] != title.encode():
        raise _damaged(f"line {number} should open the section `{title}`")
    return int(found[2]), int(found[3] or 0)


def _next(lines: Lines, title: str) -> tuple[int, bytes]:
    """Return the next line with its number, or refuse a file that ends within the section `title`."""
    if (line := next(lines, None)) is None:
        raise _damaged(f"it ends before the section `{title}` does")
    return line


def _unescaped(label: str) -> str:
    """Undo the escapes by which the writer keeps a label in its cell."""
    if "\\" in label:
        return ESCAPE.sub(lambda found: found[0].encode().decode("unicode_escape"), label)
    return "" if label == '""' else label


def _damaged(fault: str) -> UnreadableError:
    """Return the refusal of a file that breaks the format."""
    return UnreadableError(f"The ordination file is damaged or cut short: {fault}. Save it again.")

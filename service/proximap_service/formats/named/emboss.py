"""EMBOSS distmat: a heading, then an upper triangle with a name and a number after each row."""

import re
from itertools import dropwhile

from proximap.errors import InputError
from proximap_service.formats.named.declared import declared_matrix
from proximap_service.formats.named.runs import NumberRun
from proximap_service.formats.options import FileOptions
from proximap_service.formats.outlines import Outline
from proximap_service.formats.result import FileData
from proximap_service.formats.sources.source import Source

SIGNATURE = re.compile(r"\ADistance Matrix\n-+\n(?:.*\n){0,5}Gap weight")


def read(text: Source, options: FileOptions) -> FileData:
    """Read the triangle, and the name at the right of each row."""
    lines = dropwhile(lambda line: not line[1][0].isdigit(), text.raw_lines())
    count = len(next(lines, (0, ""))[1].split())
    text.budget.check_objects(count)
    run, labels, numbers = NumberRun(text.budget), list[str](), list[int]()
    for row, (number, line) in enumerate(lines):
        cells = line.split()
        if row == count or len(cells) != count - row + 2 or cells[-1] != str(row + 1):
            raise InputError(
                f"Line {number} is not row {row + 1:,} of a distmat file of {count:,} sequences, which has "
                f"{count - row:,} distances, a name and its number."
            )
        run.add(number, cells[:-2])
        labels.append(cells[-2])
        numbers.append(number)
    if not labels:
        raise InputError("This distmat file ends before its first row.")
    text.budget.take_labels(labels, lambda row: f"on line {numbers[row]}")
    return declared_matrix(run, Outline("upper"), count, labels)

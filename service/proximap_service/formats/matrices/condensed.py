"""A flat list of distances in the order of scipy's `pdist`: one column of numbers, or one row."""

from array import array
from bisect import bisect_right
from itertools import accumulate

import numpy as np

from proximap.inputs.containers import objects_of
from proximap.inputs.data import Data
from proximap_service.formats.budget import Budget
from proximap_service.formats.errors import place
from proximap_service.formats.result import FileData
from proximap_service.formats.similarities import stated_similarity
from proximap_service.formats.sources.cells import is_missing, is_number, rough
from proximap_service.formats.text.sheet import Sheet


def is_flat(sheet: Sheet) -> bool:
    first, *others = sheet.head[sheet.start :]
    if others:
        return all(line.width == 1 for line in (first, *others))
    # A row that starts with zero, or stands under a header, is more likely a matrix that was cut short.
    cells = first.cells[: first.width]
    return not sheet.start and len(cells) > 2 and rough(cells[0]) != 0 and all(map(is_number, cells))


def read_condensed(sheet: Sheet, budget: Budget) -> FileData:
    first = sheet.start
    while first and is_missing(sheet.head[first - 1].text.strip()):
        first -= 1
    header = sheet.head[first - 1] if first and sheet.head[first - 1].width == 1 else None
    sheet.pass_titles(first, header.number if header else None)
    values, lines, starts = bytearray(), array("q"), array("q")
    for numbers, texts in sheet.blocks(sheet.head[first]):
        found = sheet.numbers.of_run(sheet.delimiter.join(texts), sheet.delimiter)
        if found is not None and len(found) == len(texts):
            rows, lengths = [found], [1] * len(texts)
        else:
            trimmed = [text.rstrip(sheet.delimiter) for text in texts]
            rows = [sheet.values(number, text, 0) for number, text in zip(numbers, trimmed, strict=True)]
            lengths = list(map(len, rows))
        budget.check_objects(objects_of(len(values) // 8 + sum(lengths)))
        budget.take(8 * sum(lengths) + 16 * len(texts))
        starts.extend(accumulate(lengths[:-1], initial=len(values) // 8))
        lines.extend(numbers)
        values += np.concatenate(rows).data
    sheet.numbers.finish()

    def place_of(index: int, _: int) -> str:
        row = bisect_right(starts, index) - 1
        return place(lines[row], index - starts[row])

    flat = np.frombuffer(values)
    implied = stated_similarity(header.cells[0] if header else "", sheet.text.skipped.values(), flat)
    return FileData(Data(condensed=flat), "condensed", place_of, implied)

"""A flat list of distances in the order of scipy's `pdist`."""

from array import array
from bisect import bisect_right
from collections.abc import Iterator

import numpy as np

from proximap.arrays import Floats, Integers
from proximap.inputs.containers import objects_of
from proximap.inputs.data import Data
from proximap_service.formats.errors import place
from proximap_service.formats.plan import CondensedPlan
from proximap_service.formats.result import Column, FileData
from proximap_service.formats.similarities import stated_similarity
from proximap_service.formats.sources.table import Body, Table


def read(plan: CondensedPlan, table: Table) -> FileData:
    """Read the values of all lines as one flat list."""
    frame, budget = plan.frame, table.budget
    budget.check_objects(objects_of(frame.height))
    values, lines, starts = bytearray(), array("q"), array("q")
    for numbers, found in _runs(plan, table):
        budget.check_objects(objects_of(len(values) // 8 + len(found)))
        budget.take(8 * len(found) + 16 * len(numbers))
        lines.frombytes(numbers.tobytes())
        starts.frombytes((len(values) // 8 + np.arange(len(numbers))).tobytes())
        values += np.ascontiguousarray(found, np.float64).data

    def place_of(index: int, _: int) -> str:
        row = bisect_right(starts, index) - 1
        return place(lines[row], index - starts[row])

    flat = np.frombuffer(values)
    implied = stated_similarity("".join(frame.names), table.skipped.values(), flat)
    return FileData(
        Data(condensed=flat), "condensed", place_of, implied, columns=[Column(frame.name(0), "value")]
    )


def _runs(plan: CondensedPlan, table: Table) -> Iterator[tuple[Integers, Floats]]:
    """Yield some lines with one value each, or one line with all of its values."""
    frame = plan.frame
    if all(row.width == 1 for row in frame.rows):
        for batch in table.batches(Body(frame.lines, 1, 1), [0], []):
            yield batch.lines, batch.values[:, 0]
        return
    for number, cells in table.rows(frame.lines):
        end = max((at + 1 for at, cell in enumerate(cells) if cell != ""), default=0)
        yield np.array([number]), table.values(cells[:end], lambda at: place(number, at))  # noqa: B023

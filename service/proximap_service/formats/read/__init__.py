"""Carries out a plan, and accounts for every line and column that the plan does not use."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from proximap_service.formats.options import DELIMITERS, MARKS
from proximap_service.formats.plan import (
    CondensedPlan,
    LongPlan,
    MatrixPlan,
    PairsPlan,
    PhylipPlan,
    Plan,
    PointsPlan,
)
from proximap_service.formats.read import condensed, long, matrix, pairs, phylip, points
from proximap_service.formats.read.accounts import skipped_columns, skipped_margins
from proximap_service.formats.result import FileData
from proximap_service.formats.sources.table import Table

READERS: dict[type[Plan], Callable[[Any, Table], FileData]] = {
    MatrixPlan: matrix.read,
    CondensedPlan: condensed.read,
    PhylipPlan: phylip.read,
    PairsPlan: pairs.read,
    PointsPlan: points.read,
    LongPlan: long.read,
}


def carry_out(plan: Plan, table: Table, warns_of_totals: bool = True) -> FileData:
    """Read a table by its plan."""
    frame = plan.frame
    for row in table.sample.rows:
        if row.number not in frame.lines and row.number != (frame.header and frame.header.number):
            table.pass_over(row.number, row.text)
    found = READERS[type(plan)](plan, table)
    table.numbers.finish()
    skipped = skipped_margins(frame, table.delimiter, warns_of_totals) + skipped_columns(frame, plan.skipped)
    return replace(
        found,
        skipped_numbers=skipped + found.skipped_numbers,
        header_line=frame.header.number
        if frame.header and frame.header.number not in table.skipped
        else None,
        delimiter=None
        if table.kind
        else next(name for name, mark in DELIMITERS.items() if mark == table.delimiter),
        decimal=None
        if table.kind
        else next(name for name, mark in MARKS.items() if mark == table.numbers.mark),
    )

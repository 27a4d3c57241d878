"""A square matrix or a triangle, read row by row into one array."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from proximap.arrays import Floats
from proximap.errors import InputError, quoted
from proximap.inputs.data import Data
from proximap_service.formats.errors import place
from proximap_service.formats.names import Names, check_rows_are_whole, column_names, matched
from proximap_service.formats.outlines import SQUARE
from proximap_service.formats.plan import MatrixPlan
from proximap_service.formats.result import Column, FileData, Role
from proximap_service.formats.similarities import stated_similarity
from proximap_service.formats.sources.cells import counts_up, plain
from proximap_service.formats.sources.table import Table


def read(plan: MatrixPlan, table: Table) -> FileData:
    """Read the rows, and put the columns in their order if the header has another."""
    frame, outline, height, budget = plan.frame, plan.outline, plan.frame.height, table.budget
    budget.check_objects(height)
    values, lines, labels = _read_rows(plan, table)
    names = _names(plan, labels)
    if names.labels is not labels:
        budget.take_labels(names.labels or [], lambda column: f"number {column + 1} of the header")
    if frame.header and not names.uses_header:
        table.pass_over(frame.header.number, frame.header.text)
    if order := names.order:
        if outline != SQUARE:
            raise InputError("A triangle's columns must be in the order of its rows, but the header differs.")
        columns = np.argsort(order)
        for row in values.reshape(height, height):
            row[:] = row[columns]

    def place_of(row: int, column: int) -> str:
        row = outline.written_row(row)
        return _place(plan, lines[row], order.index(column) if order else outline.span(row, height)[column])

    has_corner = names.uses_header and labels and len(plan.heading) > height
    corner = plan.heading[0] if has_corner and plan.heading[0] not in (names.labels or []) else ""
    implied = {} if plan.diagonal == 0 else stated_similarity(corner, table.skipped.values(), values)
    roles = _columns(plan, corner)
    label_column = next((column.name for column in roles if column.role == "label"), None)
    data = Data(distances=outline.table(values, height), labels=names.labels)
    return FileData(data, "matrix", place_of, implied, label_column, columns=roles)


def _read_rows(plan: MatrixPlan, table: Table) -> tuple[Floats, list[int], list[str]]:
    """Return the rows' values end to end, their lines, and their labels if they have any."""
    height = plan.frame.height
    size = int(plan.outline.lengths(height).sum())
    if size > table.size:  # Each value takes at least a delimiter.
        raise InputError(f"The table has {height:,} rows, but most are too short for a matrix of that size.")
    table.budget.take(8 * size)
    _learn_decimal_mark(plan, table)
    values, filled, lines, labels = np.empty(size), 0, [], []
    for row, (number, label, found) in enumerate(_labelled_rows(plan, table)):
        if plan.sides.label:
            labels.append(label[: table.budget.limits.label_length + 1])
        lines.append(number)
        span = plan.outline.span(row, height)
        if len(found) != len(span) or span.start:
            _check_span(plan, number, found, span)
        values[filled : filled + len(span)] = found[span.start : span.stop]
        filled += len(span)
    table.budget.take_labels(labels, lambda row: f"on line {lines[row]}")
    return values, lines, labels


def _learn_decimal_mark(plan: MatrixPlan, table: Table) -> None:
    """Look at several rows, since the first may hold only numbers such as 1,234, which do not show it."""
    rows = [
        (row.number, plan.sides.split(row.cells)[1][:50]) for row in plan.frame.rows[:12] if not table.kind
    ]
    places = [(number, value) for number, cells in rows for value in range(len(cells))]
    table.numbers.learn(
        [str(cell) for _, cells in rows for cell in cells], lambda at: _place(plan, *places[at])
    )


def _labelled_rows(plan: MatrixPlan, table: Table) -> Iterator[tuple[int, str, Floats]]:
    sides = plan.sides
    if sides.label in (None, "first") and not (sides.left_out or sides.has_remarks):
        yield from table.labelled_rows(plan.frame.lines, int(sides.label is not None))
        return
    for number, cells in table.rows(plan.frame.lines):
        label, values = sides.split(cells)
        yield number, label, table.values(values, partial(_place, plan, number))


def _place(plan: MatrixPlan, number: int, value: int) -> str:
    return place(number, plan.sides.column_of(value))


def _check_span(plan: MatrixPlan, number: int, found: Floats, span: range) -> None:
    stray = ~np.isnan(found)
    stray[span.start : span.stop] = False
    if stray.any():
        fault = f"There is a value too many at {_place(plan, number, int(stray.argmax()))}"
    elif span and len(found) < span.stop:
        fault = f"A value is lacking at {_place(plan, number, len(found))}"
    else:
        return
    shape = "square matrix" if plan.outline == SQUARE else f"{plan.outline.kind} triangle"
    raise InputError(
        f"{fault}: in this {shape} of {plan.frame.height:,} rows, that line should have {len(span):,}. "
        "Write NA for a missing value."
    )


def _names(plan: MatrixPlan, labels: list[str]) -> Names:
    """Match the header with the labels. If only one of them has names, take that one."""
    header, outline, height, spaces = plan.frame.header, plan.outline, plan.frame.height, plan.sides.is_spaced
    if header is None:
        return Names(labels or None, uses_header=False)
    has_diagonal = (
        plan.diagonal is not None and not np.isnan(plan.diagonal) and (height > 1 or not plan.diagonal)
    )
    if labels and (names := matched(plan.heading, labels, outline, spaces=spaces, has_diagonal=has_diagonal)):
        return names
    sizes = [height]
    if outline != SQUARE and not outline.shorter and plan.diagonal != 0:  # It may lack its diagonal.
        sizes = [height + 1] + sizes * bool(labels or plan.diagonal is not None)
    choices = column_names(plan.heading) if labels else [plan.heading]
    if (columns := next((names for names in choices if len(names) in sizes), None)) is None:
        if not spaces:
            check_rows_are_whole(plan.heading, header.number, labels, plan.frame.lines)
        if not plan.must_match:
            return Names(labels or None, uses_header=False)
        raise InputError(
            f"Line {header.number} has {len(plan.heading):,} names, which do not fit the {height:,} rows "
            "below it. If it is a title, pass header=false.",
            field="header",
        )
    known = set(map(plain, labels))
    strangers = [name for name in columns if plain(name) not in known]
    if len(strangers) == len(columns) and counts_up(labels):
        return Names(columns)
    if len(strangers) == len(columns) and (spaces or plan.diagonal is not None):
        return Names(labels)
    fault = f"{quoted(strangers[0])} labels no row" if strangers else "one is repeated"
    raise InputError(
        f"The names on line {header.number} are not those of the rows: {fault}. Correct them, or pass "
        "header=false to take the columns in the order of the rows.",
        field="header",
    )


def _columns(plan: MatrixPlan, corner: str) -> list[Column]:
    """List the columns with their roles. An empty margin is none."""
    frame, sides = plan.frame, plan.sides
    widths = {row.width for row in frame.rows}
    width = (
        max(len(frame.names) * bool(sides.left_out), *widths)
        if not sides.is_spaced
        else frame.height + bool(sides.label)
    )
    label = {"first": sides.column_of(-1), "last": max(widths) - 1 if len(widths) == 1 else None}.get(
        sides.label or ""
    )
    columns = []
    for at in range(width):
        role: Role = "ignored" if at in sides.left_out else "label" if at == label else "value"
        if role == "label":
            columns.append(Column(corner or str(at + 1), role))
        elif role == "value" or any(frame.cells(at)) or frame.name(at) != str(at + 1):
            columns.append(Column(frame.name(at), role))
    return columns + [Column(frame.name(len(frame.names) - 1), "ignored")] * sides.has_remarks

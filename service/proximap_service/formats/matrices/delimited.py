"""A square matrix or a triangle in delimited text, read row by row into one array."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from proximap.arrays import Floats
from proximap.errors import InputError, quoted
from proximap.inputs.data import Data
from proximap_service.formats.budget import Budget
from proximap_service.formats.matrices.first_pass import SAMPLE_ROWS, FirstPass, Layout
from proximap_service.formats.matrices.names import Names, column_names
from proximap_service.formats.matrices.outlines import SQUARE
from proximap_service.formats.result import FileData
from proximap_service.formats.similarities import stated_similarity
from proximap_service.formats.sources.cells import counts_up, is_mirrored, is_word, plain, rough
from proximap_service.formats.text.sheet import Line, Sheet


def read_matrix(first_pass: FirstPass, layout: Layout, budget: Budget) -> FileData:
    sheet, outline, rows = first_pass.sheet, layout.outline, len(layout.lines)
    if 2 * layout.misfits > min(rows, SAMPLE_ROWS):
        _check_rows_are_whole(first_pass, layout)
        raise _shapeless(first_pass, layout)
    budget.check_objects(rows)
    if layout.labelled:
        budget.take_labels(layout.first_cells, lambda row: f"on line {layout.lines[row]}")
    values = _values(first_pass, layout, budget)
    names = layout.names or _unmatched_names(first_pass, layout)
    if names.labels is not layout.first_cells:
        budget.take_labels(names.labels or [], lambda column: f"number {column + 1} of the header")
    table = outline.table(values, rows)
    if names.order:
        if outline != SQUARE:
            raise InputError("A triangle's columns must be in the order of its rows, but the header differs.")
        columns = np.argsort(names.order)
        for row in values.reshape(rows, rows):
            row[:] = row[columns]
    order = names.order

    def place_of(row: int, column: int) -> str:
        row = outline.written_row(row)
        column = order.index(column) if order else outline.span(row, rows)[column]
        return sheet.place(layout.lines[row], layout.labelled + column)

    header = names.header
    sheet.pass_titles(layout.first, header.number if header else None)
    has_corner = (
        header and layout.labelled and header.width > rows and header.cells[0] not in (names.labels or [])
    )
    corner = header.cells[0] if header and has_corner else ""
    implied = {} if layout.diagonal == 0 else stated_similarity(corner, sheet.text.skipped.values(), values)
    label_column = (corner or "1") if layout.labelled else None
    return FileData(Data(distances=table, labels=names.labels), "matrix", place_of, implied, label_column)


def _values(first_pass: FirstPass, layout: Layout, budget: Budget) -> Floats:
    sheet, rows, lead = first_pass.sheet, len(layout.lines), int(layout.labelled)
    size = int(layout.outline.lengths(rows).sum())
    if size > sheet.text.size:  # Each value takes at least a delimiter.
        raise InputError(f"The table has {rows:,} rows, but most are too short for a matrix of that size.")
    budget.take(8 * size)
    values, filled = np.empty(size), 0
    # The first row alone may hold only numbers such as 1,234, which do not show the decimal mark.
    ahead = [
        first_pass.cells(index, layout.labelled)[:50]
        for index in range(layout.first, len(sheet.head))[:SAMPLE_ROWS]
    ]
    places = [
        (number, lead + column)
        for number, cells in zip(layout.lines, ahead, strict=False)
        for column in range(len(cells))
    ]
    sheet.numbers.learn(
        [cell for cells in ahead for cell in cells], lambda index: sheet.place(*places[index])
    )
    for row, (number, found) in enumerate(_rows(sheet, sheet.head[layout.first], lead)):
        span = layout.outline.span(row, rows)
        if len(found) != len(span) or span.start:
            _check_span(found, span, partial(sheet.place, number), layout)
        values[filled : filled + len(span)] = found[span.start : span.stop]
        filled += len(span)
    sheet.numbers.finish()
    return values


def _rows(sheet: Sheet, first: Line, lead: int) -> Iterator[tuple[int, Floats]]:
    """Each line's number and values. `lead` is 1 if a label stands before them."""
    if (stored := sheet.text.stored) and stored.has_numbers(
        columns := range(lead, len(stored.names)), first.number
    ):
        yield from enumerate(stored.values(columns, first.number), first.number)
        return
    for number, text in sheet.lines(first):
        rest = sheet.label_and_rest(number, text)[1] if lead else text
        empty_cells = int(text.endswith(sheet.delimiter))
        yield number, sheet.values(number, rest, lead) if rest else np.full(empty_cells, np.nan)


def _check_span(found: Floats, span: range, place: Callable[[int], str], layout: Layout) -> None:
    stray = ~np.isnan(found)
    stray[span.start : span.stop] = False
    if stray.any():
        fault = f"There is a value too many at {place(layout.labelled + int(stray.argmax()))}"
    elif span and len(found) < span.stop:
        fault = f"A value is lacking at {place(layout.labelled + len(found))}"
    else:
        return
    shape = "square matrix" if layout.outline == SQUARE else f"{layout.outline.kind} triangle"
    raise InputError(
        f"{fault}: in this {shape} of {len(layout.lines):,} rows, that line should have {len(span):,}. "
        "Write NA for a missing value."
    )


def _unmatched_names(first_pass: FirstPass, layout: Layout) -> Names:
    """The names when only one side has them, or when the two sides differ."""
    rows, sheet = layout.first_cells, first_pass.sheet
    sizes = [len(rows)]
    if layout.outline != SQUARE and not layout.outline.shorter and layout.diagonal != 0:
        sizes = [len(rows) + 1] + sizes * (layout.labelled or layout.diagonal is not None)
    spaces = sheet.delimiter == " "
    headers = first_pass.headers(layout.first)
    is_title = sheet.options.header is None and bool(headers) and sheet.is_set_apart(layout.first - 1)
    if is_title and (layout.labelled or (spaces and layout.diagonal is not None)):
        headers = []
    for header in headers:
        choices = column_names(header) if layout.labelled else [header.cells[: header.width]]
        columns = next((names for names in choices if len(names) in sizes), None)
        if columns is None or (len(set(columns)) < len(columns) and header is not headers[-1]):
            continue
        if not layout.labelled:
            return Names(columns, header=header)
        known = set(map(plain, rows))
        stranger = next((name for name in columns if plain(name) not in known), None)
        if counts_up(rows) and not any(plain(name) in known for name in columns):
            return Names(columns, header=header)
        if any(plain(name) in known for name in columns) or (layout.diagonal is None and not spaces):
            fault = f"{quoted(stranger)} labels no row" if stranger is not None else "one is repeated"
            raise InputError(
                f"The names on line {header.number} are not those of the rows: {fault}. Correct them, or "
                "pass header=false to take the columns in the order of the rows.",
                field="header",
            )
        return Names(rows, header=header)
    _check_rows_are_whole(first_pass, layout)
    if headers and (sheet.options.header or (not spaces and not is_title and headers[0].width > 2)):
        raise InputError(
            f"Line {headers[0].number} has {headers[0].width:,} names, which do not fit the "
            f"{len(rows):,} rows below it. If it is a title, pass header=false.",
            field="header",
        )
    return Names(rows if layout.labelled else None)


def _check_rows_are_whole(first_pass: FirstPass, layout: Layout) -> None:
    """A header that names every row is no title, and its table is not one of features."""
    rows = set(map(plain, layout.first_cells))
    for header in first_pass.headers(layout.first)[:1] if layout.labelled and len(rows) > 1 else []:
        absent = [name for name in column_names(header)[0] if plain(name) not in rows]
        is_spaced = first_pass.sheet.delimiter == " "
        if absent and rows <= set(map(plain, header.cells)) and not is_spaced:
            raise InputError(
                f"Line {header.number} names {quoted(absent[-1])}, which has no row in lines "
                f"{layout.lines[0]} to {layout.lines[-1]}. Add its row, or remove its column."
            )


def _shapeless(first_pass: FirstPass, layout: Layout) -> InputError:
    start = [
        first_pass.cells(layout.first + row, layout.labelled) for row in range(min(3, len(layout.lines)))
    ]
    corner = [cells[:3] for cells in start]
    if len(corner[-1]) == len(corner) == 3 and is_mirrored(corner) and len(set(corner[0])) > 1:
        size = len(list(filter(None, start[0][1:]))) + 1
        line = layout.lines[min(size, len(layout.lines) - 1)]
        fault = f"goes on at line {line}" if len(layout.lines) > size else f"ends at line {line}"
        return InputError(
            f"The table starts as a square matrix with {size:,} columns, but has {len(layout.lines):,} rows: "
            f"it {fault}. Give each object one row and one column, and remove anything else."
        )
    cells = list(filter(None, first_pass.cells(layout.first, layout.labelled)))
    word = next((f", among them the text {quoted(cell)}" for cell in cells if is_word(cell)), "")
    # Read as features or pairs, a damaged matrix would give a wrong map, so those are not offered for one.
    has_zeros = all([rough(cell) for cell in row].count(0) == 1 for row in start)
    is_matrix = len(layout.lines) > 3 and (
        len(set(map(len, start))) == 3 or (has_zeros and abs(len(cells) - len(layout.lines)) < 3)
    )
    advice = "For features pass input=points, for a graph input=edges, and for a pair list layout=pairs. "
    others = "" if is_matrix else advice
    return InputError(
        f"The table is neither square nor a triangle: it has {len(layout.lines):,} rows (lines "
        f"{layout.lines[0]} to {layout.lines[-1]}), and line {layout.lines[0]} has {len(cells):,} "
        f"values{word}. Put labels in the first column, and remove any extra rows and columns. {others}"
        "`header`, `row_labels`, `skip_lines` and `delimiter` correct a wrong guess."
    )

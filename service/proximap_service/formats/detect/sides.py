"""What may stand beside the values of a matrix: labels, remarks and totals."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile
from operator import not_

import numpy as np

from proximap_service.formats.detect.survey import Survey
from proximap_service.formats.plan import Sides
from proximap_service.formats.sources.cells import (
    REMARKS,
    counts_up,
    is_value,
    is_word,
    mostly_words,
    rough,
    zero_padded,
)
from proximap_service.formats.sources.sample import LEADING_CELLS, Row
from proximap_service.formats.summaries import ADDITIVE, statistic_named, summarises

SAMPLE_ROWS = 12
SUMMARY_COLUMNS = 3


def sides_of(survey: Survey, first: int, numbers_as_labels: bool) -> Iterator[Sides]:
    """Yield the sides of the rows from `first` on, and then the same without each column of totals.

    Labels are found by their words, unless `numbers_as_labels`.
    """
    rows, above = survey.rows[first : max(survey.sure_end, first + 1)], survey.rows[:first][::-1]
    header = max(above, key=_filled, default=None) if survey.options.header is not False else None
    header = header if header and _filled(header) > 1 else None
    sides = _with_labels(survey, rows, header, numbers_as_labels)
    if sides is None:
        return
    yield (sides := _without_remarks(sides, survey, rows, header) if len(rows) > 1 else sides)
    for _ in range(SUMMARY_COLUMNS * (not survey.options.keep_totals)):
        if (column := _column_of_totals(sides, rows[:3], header)) is None:
            return
        yield (sides := replace(sides, left_out=sides.left_out | {column}))


def lacks_corner(header: Row | None, first: Row) -> bool:
    """Tell whether the header has no cell above the row labels, as R writes it."""
    return header is not None and header.cells[0] == first.cells[0] and is_word(first.cells[0])


def _filled(row: Row) -> int:
    return len(row.cells) - row.cells.count("")


def _with_labels(
    survey: Survey, rows: list[Row], header: Row | None, numbers_as_labels: bool
) -> Sides | None:
    """Return the sides with the row labels located.

    Return None if `numbers_as_labels` is asked for, but the labels are already settled otherwise.
    """
    sample, stated, top = survey.sample, survey.options.row_labels, rows[:SAMPLE_ROWS]
    margin = min(len(list(takewhile(not_, row.cells))) for row in (*top, *filter(None, [header])))
    # In text without labels, empty columns at the left may be a triangle's diagonal.
    if len(top) < 2 or not (sample.kind == "xlsx" or mostly_words([row.cell(margin) for row in top])):
        margin = 0
    sides, firsts = (
        Sides(None, frozenset(range(margin)), sample.is_spaced),
        [row.cell(margin) for row in rows],
    )
    places = (
        [at for at, cell in enumerate(row.cells[margin:][:SAMPLE_ROWS]) if is_word(cell)] for row in top
    )
    if len(top) > 1 and not sample.is_spaced and all(found == [row] for row, found in enumerate(places)):
        sides = replace(sides, label="diagonal")
    elif stated or (stated is None and (mostly_words(firsts) or zero_padded(firsts))):
        sides = replace(sides, label="first")
    elif _has_labels_at_right(replace(sides, label="last"), top, header):
        sides = replace(sides, label="last")
    if not numbers_as_labels:
        return sides
    return (
        None if sides.label in ("first", "diagonal") or stated is not None else replace(sides, label="first")
    )


def _has_labels_at_right(sides: Sides, rows: list[Row], header: Row | None) -> bool:
    """Tell whether each row ends with a name of its own, as on the diagonal of a lower triangle."""
    labels = [sides.split(row.cells)[0] for row in rows]
    if len(rows) < 2 or not all(labels) or not mostly_words(labels) or len(set(labels)) < len(labels):
        return False
    is_column = header is not None and rows[0].width == rows[-1].width
    return not (header and is_column and REMARKS.fullmatch(header.cell(rows[0].width - 1)))


def _without_remarks(sides: Sides, survey: Survey, rows: list[Row], header: Row | None) -> Sides:
    """Leave out the columns of text between the labels and the values, and those past the values."""
    names = [""] * lacks_corner(header, rows[0]) + header.cells[: header.width] if header else []
    labels = {row.cells[0] for row in survey.rows if row is not header}
    remarks = {at for at, name in enumerate(names) if len(name) < 15 and REMARKS.fullmatch(name)}
    remarks = {at for at in remarks if names[at] not in labels}
    if sides.is_spaced:  # Words at the end of a row count as remarks only if the header names them so.
        return replace(sides, has_remarks=len(names) - 1 in remarks)
    if sides.label in ("last", "diagonal"):
        return sides
    lead, width = len(sides.left_out), max(len(names), *(row.width for row in rows))
    reach = [at for row in rows[:SAMPLE_ROWS] for at in _first_and_last_number(row, lead + 1)]
    reach += _first_and_last_number(rows[-1], min(reach, default=lead + 1))[1:]  # A lower triangle widens.
    outer = [*range(lead + 1, min(reach, default=0)), *range(max(reach, default=width) + 1, width)]
    texts = [at for at in outer if at in remarks or any(is_word(row.cell(at)) for row in rows[:SAMPLE_ROWS])]
    if texts[:1] == [lead + 1] and lead + 1 not in remarks and _are_better_labels(rows, lead, names):
        return replace(sides, label="first", left_out=sides.left_out | {lead, *texts[1:]})
    return replace(sides, left_out=sides.left_out | {*texts})


def _first_and_last_number(row: Row, start: int) -> list[int]:
    columns = range(start, row.width)
    ends = (next((at for at in each if is_value(row.cells[at])), None) for each in (columns, columns[::-1]))
    return [at for at in ends if at is not None]


def _are_better_labels(rows: list[Row], column: int, names: list[str]) -> bool:
    """Tell whether the next column names the rows, where this one numbers them, groups them or is empty."""
    own, following = ([row.cell(at) for row in rows[:SAMPLE_ROWS]] for at in (column, column + 1))
    if not all(following) or len(set(following)) < len(following):
        return False
    is_in_header = set(following) <= set(names) and not set(own) <= set(names)
    return is_in_header or counts_up(own) or len(set(own)) < len(own)


def _column_of_totals(sides: Sides, rows: list[Row], header: Row | None) -> int | None:
    """Return the last column of values, if in these rows it holds the sum or the mean of the others."""
    kept = [[at for at in range(row.width) if at not in sides.left_out] for row in rows]
    if len(rows) < 3 or len(kept[0]) < 4 or not kept[0] == kept[1] == kept[2] or sides.label == "last":
        return None
    last, *_ = columns = kept[0][sides.label == "first" :][::-1]
    name = header.cell(last - lacks_corner(header, rows[0])) if header else ""
    name = header.cells[header.width - 1] if header and not name and header.width == last else name
    # A sum is the largest of its row, which rules out most columns at little cost.
    is_exceeded = (rough(rows[0].cells[at]) > rough(rows[0].cells[last]) for at in columns[-LEADING_CELLS:])
    if statistic_named(name) not in ADDITIVE and (statistic_named(name) or any(is_exceeded)):
        return None
    claimed, *values = np.array([[rough(row.cells[at]) for row in rows] for at in columns])
    table = np.array(values)
    without_zeros = np.where(table == 0, np.nan, table)  # A mean may leave out the diagonal.
    return last if any(summarises(name, claimed, parts) for parts in (table, without_zeros)) else None

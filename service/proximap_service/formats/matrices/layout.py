"""Which lines and cells of a matrix are names and which are numbers, when names can be numbers too.

The plain reading takes words for names and numbers for values. Another replaces it only on evidence: an
even diagonal, the same names on both sides, or codes such as 007. With less than that, the caller is asked.
"""

from collections.abc import Iterator
from itertools import combinations, pairwise, product

from proximap.errors import InputError, quoted
from proximap_service.formats.matrices.first_pass import SAMPLE_ROWS, FirstPass, Layout
from proximap_service.formats.matrices.names import column_names
from proximap_service.formats.matrices.outlines import SQUARE
from proximap_service.formats.sources.cells import (
    counts_up,
    is_missing,
    is_number,
    is_quantity,
    is_whole,
    is_word,
    mostly_words,
    rough,
    zero_padded,
)
from proximap_service.formats.text.sheet import HEAD_LINES, Sheet

SLACK = 1.25  # Real distances break the triangle inequality a little.


def choose_layout(first_pass: FirstPass) -> Layout:
    """The reading that the evidence supports; if there is none, the plain one, to show the fault."""
    plain = _plain(first_pass)
    fits = not plain.misfits and (plain.labelled or not any(map(is_word, plain.first_cells[:HEAD_LINES])))
    if fits and plain.diagonal == 0:
        return plain
    is_staggered = plain.names is not None and plain.names.labels != plain.first_cells
    longer = _with_empty_rows(first_pass, plain)
    if longer and (longer.names or not is_staggered):
        return longer
    if fits and (plain.names or plain.has_diagonal):
        return plain
    others = list(_others(first_pass, plain))
    if not others:
        return plain
    other = max(others, key=lambda other: (_is_sure(first_pass.sheet, other), other.names is not None))
    if first_pass.sheet.options.header and other.first > plain.first:
        return other
    # In a square, the first row equals the first column, whether they are names or not.
    is_mirrored = plain.outline == SQUARE and not plain.misfits and other.names and not other.names.order
    if is_mirrored and _starts_with_distances(first_pass, plain):
        corner = plain.first_cells[0]
        if plain.diagonal is not None or (corner and not is_word(corner)):
            return plain
    elif (
        _is_sure(first_pass.sheet, other) or not fits or (plain.outline == SQUARE and plain.diagonal is None)
    ):
        return other
    side, option = ("column", "row_labels") if other.first == plain.first else ("line", "header")
    raise InputError(
        f"The first {side} of the table, which starts with {quoted(plain.first_cells[0])} on line "
        f"{plain.lines[0]}, could hold distances or labels. Say which with {option}=false or {option}=true.",
        field=option,
    )


def _plain(first_pass: FirstPass) -> Layout:
    sheet, options, start = first_pass.sheet, first_pass.sheet.options, first_pass.sheet.start
    cells = [first_pass.first_cells[start], *first_pass.cells(start, labelled=True)[:HEAD_LINES]]
    has_names = mostly_words(cells) and not all(map(is_missing, cells[1:]))
    is_header = options.header is not False and (has_names or (options.header and start == 0))
    first = start + bool(is_header and start + 1 < len(sheet.head))
    if options.row_labels is not None:
        return first_pass.read(first, options.row_labels)
    beside = first_pass.first_cells[first : first + HEAD_LINES]
    return first_pass.read(first, mostly_words(beside) or zero_padded(beside))


def _with_empty_rows(first_pass: FirstPass, plain: Layout) -> Layout | None:
    """The first rows of a lower triangle can be names alone, which look like titles."""
    sheet, beside = first_pass.sheet, plain.first_cells[:SAMPLE_ROWS]
    may_be_names = sheet.options.row_labels is None and any(beside) and not any(map(is_quantity, beside))
    is_complete = not plain.misfits and plain.outline.shorter
    if plain.first > sheet.start or is_complete or not (plain.labelled or may_be_names):
        return None
    for first in reversed(range(plain.first)):
        if not all(map(is_missing, first_pass.cells(first, labelled=True))):
            break
        layout = first_pass.read(first, labelled=True)
        if layout.misfits:
            continue
        if plain.diagonal is not None and sheet.is_set_apart(first):
            break
        are_similarities = plain.has_diagonal and plain.diagonal in (1, 100)
        if are_similarities and not layout.names and sheet.options.skip_lines is None:
            number = layout.lines[0]
            raise InputError(
                f"{quoted(layout.first_cells[0])} on line {number} could be a title or the first object. "
                f"Say which with skip_lines={number} or skip_lines={number - 1}.",
                field="skip_lines",
            )
        return layout
    return None


def _others(first_pass: FirstPass, plain: Layout) -> Iterator[Layout]:
    """The readings that take more numbers for names than the plain one, and have some evidence."""
    sheet = first_pass.sheet
    firsts = {plain.first} | ({sheet.start + 1} if sheet.options.header is not False else set())
    sides = {plain.labelled} | ({True} if sheet.options.row_labels is None else set())
    for first, labelled in product(sorted(firsts), sorted(sides)):
        if first < len(sheet.head) and (first, labelled) != (plain.first, plain.labelled):
            other = first_pass.read(first, labelled)
            if not other.misfits and _is_possible(sheet, other):
                yield other


def _name_runs(sheet: Sheet, layout: Layout) -> list[list[str]]:
    """The row labels of a reading, then its header if that has numbers."""
    runs = [layout.first_cells] if layout.labelled else []
    if layout.first > sheet.start:
        choices = column_names(sheet.head[sheet.start])
        has_corner = layout.labelled and len(choices[0]) == len(layout.lines)
        runs.append(choices[0 if has_corner else -1])
    return runs


def _is_possible(sheet: Sheet, layout: Layout) -> bool:
    runs, rows, top = _name_runs(sheet, layout), len(layout.lines), sheet.head[sheet.start]
    if any(len(set(run)) < len(run) or "" in run for run in runs):
        return False
    if layout.names:
        return rows > 1
    has_number_in_corner = len(runs) == 2 and len(runs[1]) < top.width and is_number(top.cells[0])
    if has_number_in_corner or any(len(run) not in (rows, rows + (layout.outline != SQUARE)) for run in runs):
        return False
    if layout.has_diagonal:
        return layout.diagonal == 0 or all(is_whole(cell) or is_word(cell) for run in runs for cell in run)
    return all(
        zero_padded(run) or any(map(is_word, run[1:])) or (len(run) > 2 and counts_up(run)) for run in runs
    )


def _is_sure(sheet: Sheet, layout: Layout) -> bool:
    if layout.has_diagonal or (layout.names and layout.first_cells[:3] == ["0", "1", "2"]):
        return True
    return any(zero_padded(run) or any(map(is_word, run)) for run in _name_runs(sheet, layout))


def _starts_with_distances(first_pass: FirstPass, plain: Layout) -> bool:
    """Whether the first row is unsorted, and has fractions or roughly obeys the triangle inequality."""
    count = min(SAMPLE_ROWS, len(first_pass.sheet.head) - plain.first)
    rows = [list(map(rough, first_pass.cells(plain.first + row, False)[:count])) for row in range(count)]
    first, cells = rows[0], plain.first_cells[1:]
    if count > 3:
        is_sorted = all(before < after for before, after in pairwise(first[1:]))
    else:  # Two values are often in order by chance.
        is_sorted = counts_up(cells) and plain.diagonal is None
    if is_sorted or any(map(is_word, cells)) or zero_padded(cells):
        return False
    return not all(map(is_whole, cells)) or not any(
        abs(first[i] - first[j]) > SLACK * rows[j][i] or rows[j][i] > SLACK * (first[i] + first[j])
        for i, j in combinations(range(1, count), 2)
    )

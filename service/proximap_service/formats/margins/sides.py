"""What stands beside the values of a matrix. Labels are moved to the left, and other columns left out."""

from collections.abc import Callable
from dataclasses import replace
from itertools import takewhile
from operator import not_

import numpy as np

from proximap_service.formats.margins.notes import without_notes
from proximap_service.formats.margins.summaries import ADDITIVE, statistic_named, summarises
from proximap_service.formats.result import FileData
from proximap_service.formats.sources.cells import (
    REMARKS,
    counts_up,
    is_number,
    is_word,
    joined,
    mostly_words,
    rough,
)
from proximap_service.formats.text.sheet import PATTERN_CELLS, Line, Sheet

SAMPLE_ROWS = 12
SUMMARY_COLUMNS = 3

Change = Callable[[list[str]], list[str]]


class Sides:
    """`sheet` is the matrix alone, with any labels in its first column."""

    def __init__(self, sheet: Sheet):
        self.sheet = sheet
        self._moved_labels = False
        self._label_column: str | None = None
        self._ignored: list[str] = []
        self._find_rows()
        if len(self._rows) < 2:
            return
        self._drop_margin()
        has_labels = mostly_words([row.cells[0] for row in self._rows]) or sheet.options.row_labels
        if not self._move_diagonal_labels() and not has_labels:
            self._move_right_labels()
        if sheet.delimiter == " ":
            self._cut_remarks()
        else:
            self._leave_out(self._text_columns())
        for _ in range(SUMMARY_COLUMNS):
            if not self._leave_out(self._summary_column()):
                break
            self.sheet = without_notes(self.sheet)  # The header no longer names the row of totals.
            self._find_rows()

    def noted_in(self, found: FileData) -> FileData:
        label_column = self._label_column if self._moved_labels else found.label_column
        return replace(found, label_column=label_column, ignored_columns=self._ignored)

    def _find_rows(self) -> None:
        head, start = self.sheet.head, self.sheet.start
        filled = [len(line.cells) - line.cells.count("") for line in head[: start + SAMPLE_ROWS]]
        first = start + (
            filled[start] + 1 + (not head[start].cells[0]) >= max(filled) > 2 and _is_header(head[start])
        )
        self._rows = head[first : first + SAMPLE_ROWS]
        fullest = max(reversed(range(first)), key=filled.__getitem__, default=None)
        has_header = fullest is not None and filled[fullest] > 1 and self.sheet.options.header is not False
        self._header = head[fullest or 0] if has_header else None

    def _drop_margin(self) -> None:
        """Empty columns at the left. In text without labels they may be a triangle's diagonal, and stay."""
        lines = [*self._rows, *filter(None, [self._header])]
        width = min(len(list(takewhile(not_, line.cells))) for line in lines)
        first = [cell for row in self._rows for cell in row.cells[width : width + 1]]
        if width and (self.sheet.text.kind == "xlsx" or mostly_words(first)):
            self._change(lambda cells: cells[width:], lambda column: column + width, first=1)

    def _move_diagonal_labels(self) -> bool:
        """A square or an upper triangle with the names in place of its zeros."""
        rows = self._rows
        places = ([at for at, cell in enumerate(row.cells[:SAMPLE_ROWS]) if is_word(cell)] for row in rows)
        if self.sheet.delimiter == " " or any(found != [row] for row, found in enumerate(places)):
            return False

        def moved(cells: list[str]) -> list[str]:
            at = next((at for at, cell in enumerate(cells) if is_word(cell)), None)
            return cells if at is None else [cells[at], *cells[:at], "", *cells[at + 1 :]]

        self._change(moved, lambda column: column - 1, first=rows[0].number)
        self._moved_labels = True
        return True

    def _move_right_labels(self) -> None:
        """These include the names on the diagonal of a lower triangle."""
        rows, header = self._rows, self._header
        labels = [" ".join(row.cells[self._label_start(row.cells) : row.width]) for row in rows]
        if not all(labels) or not mostly_words(labels) or len(set(labels)) < len(labels):
            return
        last = rows[0].width - 1
        is_headed = header is not None and header.width > last and rows[0].width == rows[-1].width
        if header and is_headed and REMARKS.fullmatch(header.cells[last]):
            return

        def moved(cells: list[str]) -> list[str]:
            start = self._label_start(cells)
            label = " ".join(filter(None, cells[start:]))
            return [label, *cells[:start]]

        is_column = rows[0].width == rows[-1].width
        self._moved_labels = True
        self._label_column = _column_name(header if is_headed else None, last) if is_column else None
        corner = header.number if header and is_headed and header.cells[last] not in labels else None
        self._change(moved, lambda column: column - 1, first=corner or rows[0].number)

    def _label_start(self, cells: list[str]) -> int:
        last = max((at for at, cell in enumerate(cells) if cell), default=0)
        if self.sheet.delimiter != " ":
            return last
        return next((at for at, cell in enumerate(cells) if is_word(cell) and at > 0), last)

    def _cut_remarks(self) -> None:
        """Between spaces, words at the end of a row count as remarks only if the header names them so."""
        header = self._header
        if header and self._heads_remarks(name := header.cells[header.width - 1]):

            def cut(cells: list[str]) -> list[str]:
                if cells == header.cells:
                    return cells[:-1]
                label = list(takewhile(is_word, cells))
                return label + list(takewhile(lambda cell: not is_word(cell), cells[len(label) :]))

            self._change(cut, lambda column: column, first=header.number)
            self._ignored.append(name)

    def _text_columns(self) -> list[int]:
        """Those between the labels and the values, and those past the values."""
        rows, header = self._rows, self._header
        names = header.cells if header else []
        # A triangle reaches further in the rows below the sample.
        numeric = [at for row in rows for at in (_first_number(row), _last_number(row)) if at is not None]
        width = max(len(names), *(row.width for row in rows))
        outer = [*range(1, min(numeric, default=0)), *range(max(numeric, default=width) + 1, width)]
        short = self._header_lacks_corner()
        texts = [
            column
            for column in outer
            if any(is_word(row.cells[column]) for row in rows if column < row.width)
            or any(map(self._heads_remarks, names[column - short : column - short + 1]))
        ]
        first = [row.cells[0] for row in rows]
        if texts[:1] == [1] and (counts_up(first) or not any(first)):
            second = [row.cells[1] for row in rows if row.width > 1]
            if all(second) and len(set(second)) == len(rows) and not REMARKS.fullmatch("".join(names[1:2])):
                texts[0] = 0  # Names make better labels than the rows' numbers, or an empty margin.
        return texts

    def _heads_remarks(self, name: str) -> bool:
        return bool(REMARKS.fullmatch(name)) and all(line.cells[0] != name for line in self.sheet.head)

    def _summary_column(self) -> list[int]:
        """The last column, if in the first three rows it holds the sum or the mean of the others."""
        rows, header = self._rows[:3], self._header
        if len(rows) < 3 or rows[0].width < 4 or len({row.width for row in rows}) > 1:
            return []
        last, name = rows[0].width - 1, header.cells[header.width - 1] if header else ""
        # A sum is the largest of its row, which rules out most columns at little cost.
        is_exceeded = (rough(cell) > rough(rows[0].cells[last]) for cell in rows[0].cells[1:PATTERN_CELLS])
        if statistic_named(name) not in ADDITIVE and any(is_exceeded):
            return []
        own_rows = (line for line in self.sheet.head if line.cells[0] == name)
        if statistic_named(name) not in (*ADDITIVE, None) or any(
            rough(line.cells[line.width - 1]) == 0 for line in own_rows
        ):
            return []
        has_labels = not all(row.numeric[0] for row in rows) or (header is not None and not header.cells[0])
        *values, claimed = np.array([list(map(rough, row.cells[has_labels : last + 1])) for row in rows]).T
        table = np.array(values)
        without_zeros = np.where(table == 0, np.nan, table)  # A mean may leave out the diagonal.
        return [last] * any(summarises(name, claimed, parts) for parts in (table, without_zeros))

    def _header_lacks_corner(self) -> bool:
        """Whether the header has no cell above the row labels, as R writes it."""
        header, first = self._header, self._rows[0]
        return header is not None and header.cells[0] == first.cells[0] and is_word(first.cells[0])

    def _leave_out(self, columns: list[int]) -> bool:
        if not columns:
            return False
        header, short = self._header, self._header_lacks_corner()
        self._ignored += [_column_name(header, column, short) for column in columns]
        left_out = set(columns)

        def kept(cells: list[str]) -> list[str]:
            first = int(short and header is not None and cells == header.cells)
            return [cell for column, cell in enumerate(cells, first) if column not in left_out]

        def source_column(column: int) -> int:
            for other in columns:
                column += other <= column
            return column

        self._change(kept, source_column, first=1)
        return True

    def _change(self, change: Change, source_column: Callable[[int], int], first: int) -> None:
        old = self.sheet

        def edit(number: int, text: str) -> str:
            return text if number < first else joined(change(old.line(number, text).cells), old.delimiter)

        self.sheet = old.with_text(old.text.edited(edit))
        self.sheet.source_column = lambda column: old.source_column(source_column(column))
        self._find_rows()


def _is_header(line: Line) -> bool:
    """For a line that has numbers, which may be names."""
    cells = line.cells[:PATTERN_CELLS]
    is_numbered = counts_up(list(filter(is_number, cells))) and sum(line.numeric) > 2
    return mostly_words(cells) or (not cells[0] and (is_numbered or is_word(line.cells[line.width - 1])))


def _column_name(header: Line | None, column: int, lacks_corner: bool = False) -> str:
    """Its name, or else its number from 1."""
    names = [""] * lacks_corner + header.cells if header else []
    return "".join(names[column : column + 1]) or str(column + 1)


def _first_number(row: Line) -> int | None:
    return next((at for at in range(1, row.width) if is_number(row.cells[at])), None)


def _last_number(row: Line) -> int | None:
    return next((at for at in reversed(range(row.width)) if is_number(row.cells[at])), None)

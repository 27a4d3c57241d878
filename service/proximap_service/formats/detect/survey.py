"""Where a table begins and ends among titles, a line with its size, and notes."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile

from proximap.errors import InputError
from proximap_service.formats.errors import UnreadableError
from proximap_service.formats.options import FileOptions
from proximap_service.formats.sources.block import EMPTY
from proximap_service.formats.sources.cells import (
    BLANK,
    NUMBER,
    WORD,
    is_missing,
    is_number,
    is_value,
    is_whole,
    is_word,
)
from proximap_service.formats.sources.sample import HEAD_LINES, NOTE_LINES, Row, Sample
from proximap_service.formats.summaries import statistic_named

LETTERS = re.compile(r"\W*+[^\W\d]\D*")
# How a note starts: "* p < 0.05", "a. Rounded", "Source: …", "N = 6".
MARKER = re.compile(r"[*†‡©(\[]|[a-z]\.\s|[^\d:=]{1,40}(?::(?:\s|$)|\s?=)", re.IGNORECASE)


@dataclass(frozen=True)
class Survey:
    """A sample under the caller's options. `start` and the two ends are places in its `rows`."""

    sample: Sample
    options: FileOptions

    @property
    def rows(self) -> list[Row]:
        return self.sample.rows

    @cached_property
    def has_numbers(self) -> bool:
        return not all(map(_is_heading, self.rows[:HEAD_LINES]))

    @cached_property
    def start(self) -> int:
        """The first line that holds numbers and is no title. It may be a header of numbers."""
        if not self.has_numbers:
            raise UnreadableError(
                f"There is no row of numbers in lines {self.rows[0].number} to "
                f"{self.rows[:HEAD_LINES][-1].number}. If this is a table, name its `delimiter`."
            )
        holding = (at for at, row in enumerate(self.rows[:HEAD_LINES]) if not _is_heading(row))
        start = at = next(holding)
        # A title may hold a number too ("Table 1", "Year,2024"), if a header or an empty line ends it.
        for following in holding if self.options.skip_lines is None else ():
            if not self._may_be_title(row := self.rows[at]):
                break
            grows = self.rows[following].width == row.width + 1  # As a triangle's rows do.
            is_apart = self.sample.is_set_apart(at) and not (grows and at)
            is_sentence = self.sample.is_spaced and is_word(row.cells[-1]) and row.width != self._last.width
            if following > at + 1 or is_apart or is_sentence:
                start = following
            at = following
        return start

    @cached_property
    def sure_end(self) -> int:
        """The end of the lines that cannot be notes."""
        end, lowest = len(self.rows), max(1, len(self.rows) - NOTE_LINES)
        while self.sample.has_margins and end > lowest and self._may_be_note(end - 1):
            end -= 1
        return end if any(row.numbers for row in self.rows[:end]) else len(self.rows)

    @cached_property
    def end(self) -> int:
        """The end of the rows. A word or two under them may be what is left of one, and so count as one."""
        return next(filter(self._is_note, range(self.sure_end, len(self.rows))), len(self.rows))

    def is_marked(self, row: Row) -> bool:
        """Tell whether a line starts as notes do, and the rows do not."""
        return MARKER.match(row.text.lstrip(EMPTY)) is not None and not MARKER.match(self.sample.typical.text)

    def is_total(self, row: Row) -> bool:
        """Tell whether a line is named as a total.

        A whole row of features is not one by its name alone: its numbers must also add up.
        """
        if statistic_named(next(filter(None, row.cells), "")) is None or self.options.keep_totals:
            return False
        if self.options.input == "points":
            return len(row.cells) < self.sample.typical.width
        margin = len(self.sample.typical.kinds) - len(self.sample.typical.kinds.lstrip(BLANK))
        cells = row.cells[margin : row.width]
        if len(cells) < 3 or not all(cells[:2]) or cells[0] == cells[1]:
            return True
        return not is_word(cells[1]) and self.sample.typical.numbers > 1  # Else it is a pair.

    def without_size_line(self) -> "Survey":
        """Return the survey of what follows a line such as "6", "6 4" or "6 6 15" that gives the size."""
        if not self.has_numbers or self.options.skip_lines is not None or self.options.header is not None:
            return self
        first, *below = self.rows[self.start : max(self.end, self.start + 1)]
        cells = first.cells[0].split() if first.width == 1 else first.cells[: first.width]
        if len(below) < 2 or not 0 < len(cells) < 4 or not all(map(is_whole, cells)):
            return self
        if not _gives_size(first, list(map(int, cells)), below, self.options.input == "points"):
            return self
        return replace(self, sample=replace(self.sample, rows=self.rows[self.start + 1 :]))

    @property
    def _last(self) -> Row:
        return self.rows[:HEAD_LINES][: self.sure_end][-1]

    def _may_be_title(self, row: Row) -> bool:
        """Tell whether a line starts with a word, holds one value at most, and is unlike the rows below."""
        words = list(map(WORD.__eq__, row.kinds))
        below = [each for each in self.rows[:HEAD_LINES][: self.sure_end][-8:] if each.number > row.number]
        if not below or words[:1] != [True] or words.count(False) > 1:
            return False
        if row.width != max(each.width for each in below):
            return True
        return self.sample.is_spaced and all(list(map(WORD.__eq__, each.kinds)) != words for each in below)

    def _may_be_note(self, at: int) -> bool:
        if self.is_total(row := self.rows[at]):
            return True
        if 2 * row.numbers > len(row.kinds) > 5 or self.sample.is_like_a_row(row):
            return False
        words = [word for cell in row.cells[: row.width] for word in cell.split()]
        if not any(map(_is_letters, words)) or 2 * sum(map(is_number, words)) > len(words):
            return False
        if self.is_marked(row) or (row.numbers < 2 and self.follows_empty_line(at)):
            return True
        may_have_slips = row.width == self.sample.typical.width and (row.numbers or row.width < 4)
        is_bare = not row.numbers and (row.width == 1 or self.sample.is_spaced)
        return not may_have_slips and (is_bare or self._is_prose(row))

    def _is_note(self, at: int) -> bool:
        row = self.rows[at]
        return self.is_marked(row) or self.is_total(row) or self._is_prose(row) or self.follows_empty_line(at)

    def _is_prose(self, row: Row) -> bool:
        """Tell whether a line has three words or more, in one cell unless the delimiter is part of them."""
        cells, typical = list(filter(None, row.cells)), self.sample.typical
        mark = self.sample.delimiter.strip(" ") + " "
        if len(cells) == 1 or mark == " " or (mark in row.text and mark not in typical.text):
            words = " ".join(cells).split()
            return sum(map(_is_letters, words)) > max(2, len(words) // 2)
        return not row.numbers and 0 < len(cells) < typical.numbers and len(cells[0].split()) > 3

    def follows_empty_line(self, at: int) -> bool:
        """Tell whether an empty line comes between a line and the last row of numbers above it."""
        above = range(at - 1, -1, -1)
        between = takewhile(lambda each: not self._holds_values(self.rows[each]), above)
        return any(map(self.sample.is_set_apart, above[: len(list(between)) + 1]))

    def _holds_values(self, row: Row) -> bool:
        return row.numbers > 1 or self.sample.is_like_a_row(row)


def _is_heading(row: Row) -> bool:
    """Tell whether a line has no number, and is not a label with missing values either."""
    if NUMBER in row.kinds or any(map(is_value, row.cells[len(row.kinds) :])):
        return False
    is_units = not row.cells[0] and set(row.cells) == {"", "-"}
    return row.width <= 1 or is_units or not all(map(is_missing, row.cells[1:]))


def _is_letters(word: str) -> bool:
    """Tell whether a cell is a word. A malformed number, such as 1.2.3 or 5x, is not."""
    return LETTERS.fullmatch(word) is not None and not is_missing(word)


def _gives_size(first: Row, sizes: list[int], below: list[Row], is_points: bool) -> bool:
    """Tell whether a line of a few whole numbers gives the size of the table below it."""
    lines, widths = below[-1].index - first.index, [row.width for row in below[:4]]
    if sizes[0] < 2 or (len(below) < 4 and len(set(sizes)) > 1 and not is_points):
        return False  # Above so few rows, differing numbers are more likely a header.
    is_triangle = widths == list(range(widths[0], widths[0] + len(widths)))
    stands_out = (
        first.width != widths[0] - 1 if is_triangle else first.width < max(widths) - (first.width > 1)
    )
    if stands_out:
        # A header adds a line, a triangle may lack one, and a pair list has one for each pair.
        is_size = any(abs(lines - count) <= 1 for size in sizes for count in (size, size * (size - 1) // 2))
        if not is_size and len(first.cells) < len(below[0].cells) + (widths[0] == 1):
            raise InputError(
                f"Line {first.number} looks like the table's size, but does not match the lines below it. "
                f"Add any rows that are lacking; if it is a title, pass skip_lines={first.number}.",
                field="skip_lines",
            )
        return is_size
    is_labelled = is_word(below[0].cells[0])
    if is_points and sizes == [lines, widths[0] - is_labelled]:
        raise InputError(
            f"Line {first.number} could be the table's size or its first object. "
            f"Say which with skip_lines={first.number} or skip_lines={first.number - 1}.",
            field="skip_lines",
        )
    if is_points or len(sizes) > 1:
        return not is_points and set(widths) == {3} and sizes[-1] == lines and len(set(sizes[:-1])) == 1
    return (
        lines == sizes[0] * (sizes[0] - 1) // 2 if set(widths) == {1} else is_labelled and lines == sizes[0]
    )

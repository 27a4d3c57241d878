"""The header and the columns of a table that has one kind of thing in each column."""

import re
from collections import Counter
from collections.abc import Iterator, Set
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

from proximap.errors import InputError
from proximap_service.formats.detect.survey import Survey
from proximap_service.formats.plan import Frame
from proximap_service.formats.sources.cells import (
    REMARKS,
    counts_up,
    is_missing,
    is_number,
    is_whole,
    is_word,
    mostly_words,
    rough,
)
from proximap_service.formats.sources.sample import HEAD_LINES, Row

SAMPLE_ROWS = 20
CORNER_NAME = re.compile(r"#?(sample|row|subject|patient)?.?id|index|name|sample|subject", re.IGNORECASE)
# The names of a column of samples or raters.
ROW_NAME = re.compile(
    r"sample|site|plot|station|rater|judge|consumer|panel|taster|assessor|subject|user|respondent|participant",
    re.IGNORECASE,
)
# Above the names of features, when the objects are in columns.
FEATURE_CORNER = re.compile(r"|#?(feature|otu|asv|gene)s?([ _.-]?id)?|taxon|species", re.IGNORECASE)


@dataclass(frozen=True)
class Columns:
    """The table whose rows are `survey.rows[first:end]`."""

    survey: Survey
    first: int
    end: int

    def __post_init__(self) -> None:
        if self.first >= self.end:
            raise InputError("The table has a header, but no rows.")

    @classmethod
    def under_headers(cls, survey: Survey) -> Iterator[Self]:
        """Yield the table; and if its first line could be a header of numbers, also the table under that."""
        start, is_header = survey.start, _is_header(survey)
        while start > bool(survey.options.header) and not is_header and _is_thin_row(survey, start - 1):
            start -= 1
        yield cls(survey, start + bool(is_header), survey.end)
        if is_header is None:
            yield cls(survey, start + 1, survey.end)

    @classmethod
    def of_any_cells(cls, survey: Survey) -> Self:
        """Return the lines that have the usual width, for a table that need not hold a number."""
        widths = Counter(row.width for row in survey.rows if len(row.cells) > 1)
        usual = max((width for width in widths if width > 1), key=widths.__getitem__, default=2)
        fitting = (
            at for at, row in enumerate(survey.rows) if usual - 1 <= row.width <= usual <= len(row.cells)
        )
        return cls(survey, next(fitting, 0), survey.end)

    @cached_property
    def rows(self) -> list[Row]:
        return self.survey.rows[self.first : self.end]

    @cached_property
    def frame(self) -> Frame:
        names = [""] * self._filled_width
        if header := self._header:
            names, width = (
                header.cells[: self.length],
                max(self._filled_width, min(header.width, self.length)),
            )
            # R leaves out the cell above the row names.
            is_short = len(names) < width or (header.width == width - 1 and len(names) < self.length)
            names = ([""] * is_short + names)[:width]
        around = self.survey.rows[: self.first] + self.survey.rows[self.end :]
        return Frame(self.rows, header, names, [row for row in around if row is not header])

    @cached_property
    def length(self) -> int:
        """How many cells a row has, with any empty ones at its end."""
        return self._usual_length + self._is_ragged

    @cached_property
    def ignored(self) -> set[int]:
        """The columns that the caller leaves out, and those of remarks."""
        options, names = self.survey.options, self.frame.names
        remarks = (column for column in range(1, len(names)) if REMARKS.fullmatch(names[column]))
        return {self.frame.find(name, "ignore_columns") for name in options.ignore_columns} | {
            column for column in remarks if not self._has_numbers(column, 1 / 2)
        }

    @cached_property
    def used(self) -> list[int]:
        """The columns that are neither ignored nor blank."""
        return [
            at
            for at, name in enumerate(self.frame.names)
            if at not in self.ignored and (name or any(self[at][:HEAD_LINES]))
        ]

    def __getitem__(self, column: int) -> list[str]:
        """Return a column's sampled cells."""
        return self.frame.cells(column)

    def further(self, column: int) -> list[str]:
        """Return enough of a column's cells, even beyond the sample, to show whether its values recur."""
        if self.frame.height == len(self.rows):
            return self[column][:]
        head = self.survey.sample.further(column)[self.rows[0].index : self.rows[-1].index + 1]
        return head + [row.cell(column) for row in self.rows if row.index >= self.rows[0].index + len(head)]

    def holds_text(self, column: int) -> bool:
        """Tell whether a column is stored or quoted as text, or is mostly words."""
        return column in self.survey.sample.text_columns or mostly_words(self[column])

    def _has_numbers(self, column: int, share: float) -> bool:
        """Tell whether more than this share of a column's filled cells are numbers."""
        filled = list(filter(None, self[column])) or list(filter(None, self.further(column)))
        return sum(map(is_number, filled)) > share * len(filled)

    def may_hold_ids(self, column: int) -> bool:
        return all(is_whole(cell) or not is_number(cell) for cell in self[column])

    def counts_rows(self, column: int) -> bool:
        """Tell whether a column goes up by one from row to row, and so says nothing about them."""
        steps = {rough(row.cell(column)) - row.index for row in self.rows}
        return len(steps) == 1 and all(map(is_whole, self[column]))

    def skipped(self, taken: Set[int | None], remedy: str) -> dict[int, str]:
        """Return `remedy` by column, for each used column of numbers that has no role."""
        left = (at for at in self.used if at not in taken and self._has_numbers(at, 1 / 4))
        return {at: remedy for at in left if not self.counts_rows(at)}

    def common(self) -> dict[str, Any]:
        """Return the fields that every plan of columns has."""
        self._check_header()
        known = {*self.used, *self.ignored}
        blank = [column for column in range(self.length) if column not in known]
        needed = len(self.frame.names) - self._is_ragged
        return {"frame": self.frame, "length": self.length, "needed": needed, "blank": blank}

    def without_first_row(self) -> Self:
        """Return the table under its first line, which is then the header."""
        options = replace(self.survey.options, header=True)
        return type(self)(replace(self.survey, options=options), self.first + 1, self.end)

    @cached_property
    def _usual_length(self) -> int:
        return sorted(len(row.cells) for row in self.rows)[len(self.rows) // 2]

    @cached_property
    def _is_ragged(self) -> bool:
        """Whether the last column has remarks, and only the rows that have one reach it."""
        beyond = self.survey.rows[self.first - 1].cells[self._usual_length :] if self.first else []
        return len(beyond) == 1 and REMARKS.fullmatch(beyond[0]) is not None

    @cached_property
    def _filled_width(self) -> int:
        return min(max(row.width for row in self.rows), self._usual_length) + self._is_ragged

    @cached_property
    def _header(self) -> Row | None:
        """The header line: the nearest one above the rows that fits their width.

        A farther line wins if it has the names that the options give, or more names.
        """
        options, width = self.survey.options, self._filled_width
        above = self.survey.rows[: self.first][::-1] if options.header is not False else []
        fitting = (
            row for row in above if width - 1 <= row.width <= self.length and (row.width > 1 or width <= 2)
        )
        wanted = {options.label_column, options.group_column, options.distance_column}
        wanted |= {*options.ignore_columns, *options.keep_columns, *options.long}
        return max(fitting, key=lambda row: (len(wanted & set(row.cells)), len(set(row.cells))), default=None)

    def _check_header(self) -> None:
        """Refuse names right above the rows that are too few or too many for them."""
        sample = self.survey.sample
        if self._header or not self.first or self.survey.options.header is not None or sample.is_spaced:
            return
        if (above := sample.rows[self.first - 1]).width > 1 and not sample.is_set_apart(self.first - 1):
            raise InputError(
                f"Line {above.number} has {above.width:,} names, but the rows below it have "
                f"{self._filled_width:,} cells. Quote any decimal commas; if the line is a title, pass "
                "header=false.",
                field="header",
            )


def _is_thin_row(survey: Survey, at: int) -> bool:
    """Tell whether a line is a row that has so few values that it passes for a title."""
    row, below, sample = survey.rows[at], survey.rows[survey.start], survey.sample
    is_as_long = len(row.cells) == len(below.cells)
    if sample.is_set_apart(at):
        return False
    if survey.options.input == "points":  # A title would stand above the header.
        is_under_header = any(each.width >= below.width - 1 > 1 for each in survey.rows[:at])
        is_row = (is_as_long and row.width == 1) or (row.numbers > 0 and not sample.is_spaced)
        return is_row and is_under_header and not sample.is_set_apart(at - 1)
    return (
        is_as_long and is_number(below.cell(2)) and all(row.cells[:2]) and all(map(is_missing, row.cells[2:]))
    )


def _is_header(survey: Survey) -> bool | None:
    """Tell whether the first line with numbers is a header, as pandas' 0, 1, 2 is. None if it may be."""
    start, options = survey.start, survey.options
    line, *rows = survey.rows[start : max(survey.end, start + 1)][:SAMPLE_ROWS]
    has_line_above = start and (options.header or not survey.sample.is_set_apart(start - 1))
    if has_line_above and survey.rows[start - 1].width >= max(line.width - 1, min(line.width, 2)):
        return False
    if options.header is not None or not rows:
        return bool(options.header)
    cells, corner, below = line.cells[: line.width], line.cells[0], rows[0].cells
    numbers = list(filter(is_number, cells))
    are_whole, rises = all(map(is_whole, numbers)), bool(numbers) and _rises(numbers)
    # An index, or the two of a stacked matrix, has no name, but a value in every row.
    if rises and are_whole and not corner and all(row.cells[0] for row in rows):
        return True
    if options.input != "points":
        return False
    names = [cell for cell, under in zip(cells, below, strict=False) if is_word(cell) and is_number(under)]
    is_turned = options.objects_in == "columns" and FEATURE_CORNER.fullmatch(corner) and below[0]
    are_raters = options.purpose.is_preferences and corner.isalpha() and ROW_NAME.match(corner)
    if CORNER_NAME.fullmatch(corner) or are_raters or len(names) > len(numbers) or is_turned:
        return True
    if not rises:
        return False
    others = [cell for row in rows for cell in row.cells[:20] if is_number(cell)]
    whole_share = sum(map(is_whole, others)) / max(len(others), 1)
    from_zero = numbers[0] == "0" and counts_up(numbers)
    is_one_short = counts_up(numbers) and all(row.width == line.width + 1 for row in rows)
    if is_one_short or (from_zero and len(numbers) > 2 and whole_share < 0.5):
        return True
    are_years = are_whole and len(numbers) > 1 and int(numbers[0]) >= 1800 and int(numbers[-1]) <= 2200
    stands_out = are_whole and not whole_share and len(numbers) > (1 if from_zero else 2)
    is_axis = len(numbers) > 7 and not _rises(list(filter(is_number, below)))
    is_doubtful = corner in names or are_years or stands_out or is_axis or (from_zero and len(numbers) > 2)
    return None if is_doubtful else False


def _rises(numbers: list[str]) -> bool:
    return all(before < after for before, after in pairwise(map(rough, numbers)))

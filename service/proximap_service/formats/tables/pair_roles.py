"""Whether a table is a pair list, and which of its columns hold the two labels and the distance."""

import re
from collections.abc import Sequence
from itertools import combinations

from proximap.errors import InputError
from proximap.inputs import edges
from proximap_service.formats.similarities import names_similarity
from proximap_service.formats.sources.cells import (
    counts_up,
    is_mirrored,
    is_missing,
    is_number,
    is_whole,
    is_word,
    mostly_words,
    plain,
)
from proximap_service.formats.tables.columns import Columns
from proximap_service.formats.text.sheet import Sheet

DISTANCE_NAMES = {"distance", "distances", "dist", "dissimilarity", "value"}
ROW_NAMES = {"id", "index", "no", "n", "row", "pair", "edge", "pairid", "edgeid"}
END_NAMES = (*edges.END_NAMES, ("anchor", "tag"))
TIME_NAME = re.compile(r"(?<![a-z])(?:time(?:stamp)?|date(?:time)?|ts|epoch)(?![a-z])")
TIMESTAMP = re.compile(r"(?:\d{4}-\d\d-\d\d[T ])?\d\d?:\d\d:\d\d.*")
MALFORMED_NUMBER = re.compile(r"^#|(^|\s)\d(?!\d* ?-)")  # "#DIV/0!", "about 5"
SHARED_HASHES = re.compile(r"\d+/\d+")  # Mash's fifth column


class PairRoles:
    """`ends` are the columns of the two labels, and `distances` those that could hold the distance."""

    def __init__(self, sheet: Sheet):
        options = sheet.options
        first = sheet.start + (options.header is True and sheet.start == 0)
        while first and not options.header and _is_unknown_pair(sheet, first - 1):
            first -= 1
        self.columns = columns = Columns(sheet, first)
        names, used = list(map(plain, columns.names)), columns.used()
        is_unnamed = columns.header and len(used) > 3 and not names[used[0]]
        is_counter = len(used) > 3 and names[used[0]] in ROW_NAMES and counts_up(columns.sample(used[0]))
        if options.row_labels or is_counter or (is_unnamed and all(map(is_whole, columns.sample(used[0])))):
            used = used[1:]  # The index that R and pandas add.
        named_ends = named_ends_in(names)
        if options.distance_column is not None:
            named = [columns.find(options.distance_column, "distance_column")]
        else:
            named = [column for column in used if names[column] in DISTANCE_NAMES]
            named = named or [column for column in used if named_ends and names[column] == "range"]
            named = named or [
                column
                for column in used[2:]
                if names_similarity(columns.names[column]) and not mostly_words(columns.sample(column))
            ]
        self._is_named = len(named) == 1
        self._is_mash = columns.width == 5 and all(map(SHARED_HASHES.fullmatch, columns.sample(4)))
        used = used[:3] if self._is_mash else used
        rest = [column for column in used if column not in named[:1]]
        words = [column for column in rest if mostly_words(columns.sample(column))]
        if len(used) > 3 and rest[:3] == used[:3] and _starts_as_a_log(columns, *used[:3]):
            rest = rest[1:]
        labels = [column for column in rest if column in words]
        self.ends = named_ends or (labels if len(labels) == 2 else rest[:2])
        self._candidates = [] if named_ends else rest
        self.distances = (
            named if self._is_named else [column for column in used if column not in self.ends + words]
        )

    def is_certain(self) -> bool:
        """Whether no matrix could look like it: it has two columns of names, or is too long for its width."""
        is_long = len(self.columns.rows) > self.columns.width + 1
        return self.is_likely() and (is_long or (self._has_names() and len(self.distances) == 1))

    def is_likely(self) -> bool:
        columns = self.columns
        if len(self.ends) != 2 or not 0 < len(self.distances) < max(2, len(columns.rows)):
            return False
        if any(line.width > columns.width or len(line.cells) < 3 for line in columns.rows[:5]):
            return False
        if len(columns.rows) == 1 and columns.width > 3 and not (columns.header or self._is_mash):
            return False
        first, second = map(columns.sample, self.ends)
        if len(self.distances) > 1:
            return self._has_names() and bool(set(first) & set(second))
        if self._has_names() or self._is_named:
            return True
        if not all(first + second):
            return False
        if any(map(is_word, first + second)):
            return not all(map(is_number, second)) and bool(set(first) & set(second))
        return self._has_ids(first, second, columns.sample(self.distances[0]))

    def distance_column(self) -> int:
        columns = self.columns
        if len(self.ends) != 2 or not self.distances or self.distances[0] in self.ends:
            raise InputError(
                f"A pair list needs two labels and a distance on each line, which line "
                f"{columns.rows[0].number} does not have. If it does, name the `delimiter`."
            )
        if len(self.distances) > 1:
            choices = " or ".join(map(columns.title, self.distances[:6]))
            raise InputError(
                f"The distances could be in column {choices}. Name one with `distance_column`.",
                field="distance_column",
            )
        self._check_ends()
        labels = {label for column in self.ends for label in columns.sample(column)}
        is_pair = any(columns.names[column] in labels - {""} for column in self.ends)
        is_pair = is_pair or MALFORMED_NUMBER.search(columns.names[self.distances[0]]) is not None
        if columns.header and is_pair and not (self._is_named or columns.sheet.options.header):
            raise InputError(
                f"Line {columns.header.number} looks like a pair, but has no number in column "
                f"{columns.title(self.distances[0])}. Correct it; if it is the header, pass header=true.",
                field="header",
            )
        return self.distances[0]

    def _check_ends(self) -> None:
        """Beside the ids there may be columns of families or sites, which repeat where ids would not."""
        columns = self.columns
        others = [column for column in self._candidates if column != self.distances[0]]
        if len(others) < 3 or self._are_distinct(self.ends):
            return
        ids = [column for column in others if all(map(_may_be_id, columns.sample(column)))]
        for ends in combinations(ids, 2):
            first, second = map(columns.sample, ends)
            if set(first) & set(second) and self._are_distinct(ends):
                self.ends = list(ends)
                return
        first, second = map(columns.sample, self.ends)
        if len(ids) > 3 or (len(ids) > 2 and not set(first) & set(second) and not self._has_names()):
            raise InputError(
                f"The two labels could be in columns {', '.join(map(columns.title, ids[:6]))}. "
                "Leave out the others with `ignore_columns`.",
                field="ignore_columns",
            )

    def _are_distinct(self, ends: Sequence[int]) -> bool:
        pairs = list(zip(*map(self.columns.sample, ends), strict=False))
        return len(set(pairs)) == len(pairs)

    def _has_names(self) -> bool:
        return all(mostly_words(self.columns.sample(column)) for column in self.ends)

    def _has_ids(self, *columns: list[str]) -> bool:
        """Whole numbers are ids, unless the rows begin as a matrix does or too few of them recur."""
        ids, count = columns[0] + columns[1], len(columns[0])
        if not all(map(is_whole, ids)) or count < 2:
            return False
        if is_mirrored([column[:3] for column in columns[:count]]):
            return False
        return count > 5 or len(set(ids)) <= count


def named_ends_in(names: list[str]) -> list[int] | None:
    """The columns of the two labels, if a header has usual names for them."""
    return next((list(map(names.index, ends)) for ends in END_NAMES if set(ends) <= set(names)), None)


def _starts_as_a_log(columns: Columns, first: int, *labels: int) -> bool:
    """Whether a time stands before two labels. With two columns of times, the objects may be moments."""
    are_labels = all(all(map(_may_be_id, columns.sample(column))) for column in labels)
    return are_labels and _holds_times(columns, first) and not _holds_times(columns, labels[0])


def _holds_times(columns: Columns, column: int) -> bool:
    is_named = TIME_NAME.search(columns.names[column].lower()) is not None
    return is_named or all(map(TIMESTAMP.fullmatch, columns.sample(column)))


def _may_be_id(cell: str) -> bool:
    return is_whole(cell) or not is_number(cell)


def _is_unknown_pair(sheet: Sheet, index: int) -> bool:
    """Two names and NA hold no number, so they pass for a header."""
    line, below = sheet.head[index], sheet.head[sheet.start]
    return (
        len(line.cells) == len(below.cells) >= 3
        and all(line.cells[:2])
        and all(map(is_missing, line.cells[2:]))
        and is_number(below.cells[2])
        and not sheet.is_set_apart(index)
    )

"""Pair lists: two labels and a distance on each line, as mothur, Mash, snp-dists and `melt` write them."""

import re
from array import array
from itertools import count

import numpy as np

from proximap.data import Data, Pairs
from proximap.errors import InputError
from proximap_service.files.cells import is_missing, is_number, is_whole, is_word, mostly_words
from proximap_service.files.columns import Columns
from proximap_service.files.errors import place
from proximap_service.files.limits import Budget
from proximap_service.files.names import plain
from proximap_service.files.result import FileData
from proximap_service.files.sheet import Sheet

DISTANCE_NAMES = {"distance", "distances", "dist", "dissimilarity", "similarity", "value", "mashdistance"}
END_NAMES = (("from", "to"), ("source", "target"))
SHARED_HASHES = re.compile(r"\d+/\d+")


class PairList:
    """A sheet seen as a pair list: which columns could hold the two labels, and which the distance."""

    def __init__(self, sheet: Sheet):
        first = sheet.start + (sheet.options.header is True and sheet.start == 0)
        while first and sheet.options.header is not True and _is_unknown_pair(sheet, first - 1):
            first -= 1
        self.columns = columns = Columns(sheet, first)
        names = list(map(plain, columns.names))
        used = [
            column
            for column in range(columns.width)
            if column not in columns.ignored and (names[column] or any(columns.sample(column)))
        ]
        has_index = sheet.options.row_labels or (columns.header and len(used) > 3 and not names[used[0]])
        used = used[1:] if has_index else used
        if sheet.options.distance_column is not None:
            named = [columns.find(sheet.options.distance_column, "distance_column")]
        else:
            named = [column for column in used if names[column] in DISTANCE_NAMES]
        rest = [column for column in used if column not in named[:1]]
        words = [column for column in rest if mostly_words(columns.sample(column))]
        self.ends = words if len(words) == 2 and len(rest) > 2 and not self._is_mash() else rest[:2]
        for ends in END_NAMES:
            if set(ends) <= set(names):
                self.ends = list(map(names.index, ends))
        self.is_named = len(named) == 1
        numeric = [column for column in used if column not in self.ends + words]
        self.distances = named if self.is_named else [2] if self._is_mash() else numeric

    def is_plain(self) -> bool:
        """Whether it has the marks of a pair list: two columns of names, or of ids, and one of distances."""
        columns = self.columns
        if len(self.ends) != 2 or len(self.distances) != 1:
            return False
        if any(line.width > columns.width or len(line.cells) < 3 for line in columns.rows[:5]):
            return False
        first, second = map(columns.sample, self.ends)
        if not all(first + second):
            return False
        if self.is_named or self.has_names():
            return True
        if columns.width > 3 + len(columns.ignored) and columns.names[0] or columns.width > 4:
            return False
        if any(map(is_word, first + second)):
            return any(map(is_word, second)) and bool(set(first) & set(second))
        return self._has_ids(first, second)

    def has_names(self) -> bool:
        return all(mostly_words(self.columns.sample(column)) for column in self.ends)

    def read(self, budget: Budget) -> FileData:
        columns, column = self.columns, self._distance_column()
        index: dict[str, int] = {}
        lines, first, second, distances = array("q"), bytearray(), bytearray(), bytearray()
        for batch in columns.batches([column], self.ends):
            names = [""] * (2 * len(batch.lines))
            names[0::2], names[1::2] = batch.texts

            def where(name: str, names: list[str] = names, lines: list[int] = batch.lines) -> str:
                row, end = divmod(names.index(name), 2)
                return f"at {place(lines[row], self.ends[end])}"

            new = [name for name in dict.fromkeys(names) if name not in index]
            if "" in new:
                raise InputError(f"The label {where('')} is empty.")
            budget.check_objects(len(index) + len(new))
            budget.take_labels(new, lambda at, new=new: where(new[at]))  # type: ignore[misc]
            index.update(zip(new, count(len(index))))
            budget.take(32 * len(batch.lines))
            ends = np.fromiter(map(index.__getitem__, names), np.int64, len(names))
            first += ends[0::2].tobytes()
            second += ends[1::2].tobytes()
            distances += batch.values.tobytes()
            lines.fromlist(batch.lines)
        pairs = Pairs(
            np.frombuffer(first, np.int64), np.frombuffer(second, np.int64), np.frombuffer(distances)
        )
        return FileData(Data(pairs=pairs, labels=list(index)), lambda row, _: place(lines[row], column))

    def _distance_column(self) -> int:
        if len(self.ends) != 2 or not self.distances or self.distances[0] in self.ends:
            raise InputError(
                f"A pair list needs two labels and a distance on each line, which line "
                f"{self.columns.rows[0].number} does not have. If it does, name the `delimiter`."
            )
        if len(self.distances) > 1:
            choices = " or ".join(map(self.columns.title, self.distances[:6]))
            raise InputError(
                f"The distances could be in column {choices}. Name one with `distance_column`.",
                field="distance_column",
            )
        return self.distances[0]

    def _is_mash(self) -> bool:
        return self.columns.width == 5 and all(map(SHARED_HASHES.fullmatch, self.columns.sample(4)))

    def _has_ids(self, first: list[str], second: list[str]) -> bool:
        """Whole numbers are ids unless the rows begin as a matrix does, or are too few to tie them together."""
        if not all(map(is_whole, first + second)) or len(first) < 2:
            return False
        rows = [line.cells for line in self.columns.rows[:3]]
        mirrored = all(rows[i][j] == rows[j][i] for i in range(len(rows)) for j in range(i))
        if mirrored and len({row[i] for i, row in enumerate(rows)}) == 1:
            return False
        return len(first) > 5 or len({*first, *second}) <= len(first) + (
            self.columns.header is not None and len(first) != 3
        )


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

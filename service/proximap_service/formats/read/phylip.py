"""PHYLIP distance files: a count, then each object's name, if any, and its distances, wrapped at will."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import islice

import numpy as np

from proximap.arrays import Floats
from proximap.errors import InputError, quoted
from proximap.inputs.data import Data
from proximap_service.formats.budget import Budget
from proximap_service.formats.errors import place
from proximap_service.formats.outlines import SHORTER_TRIANGLES, SQUARE, TRIANGLES, Outline
from proximap_service.formats.plan import PhylipPlan
from proximap_service.formats.result import FileData
from proximap_service.formats.similarities import stated_similarity
from proximap_service.formats.sources.block import numbered_lines
from proximap_service.formats.sources.cells import counts_up, is_number, is_whole, is_word, rough, zero_padded
from proximap_service.formats.sources.delimited import Delimited
from proximap_service.formats.sources.numbers import Numbers
from proximap_service.formats.sources.sample import NOTE_LINES
from proximap_service.formats.sources.table import Table

# A name is one word; or ends at a tab or two spaces; or, strictly, is ten characters and may touch a number.
NAMINGS = [re.compile(pattern) for pattern in (r"\s*\S*", r"(?s)\s*.*?(?=\t|  |$)", r"(?s).{0,10}")]
NAMELESS = re.compile("")
OUTLINES = (SQUARE, *TRIANGLES, *SHORTER_TRIANGLES)


def read(plan: PhylipPlan, table: Table) -> FileData:
    """Read a PHYLIP matrix by trying each outline and each way for a name to end.

    The file declares neither, and a wrong guess soon fails.
    """
    assert isinstance(table, Delimited)
    count, budget, first = plan.count, table.budget, plan.frame.rows[0]
    budget.check_objects(count)
    size = min(count * count, table.size)  # Each value takes at least a character.
    budget.take(8 * size)
    values = np.empty(size)
    attempts = [_Attempt(table, count, outline, naming) for outline in OUTLINES for naming in NAMINGS]
    corner = "".join(first.text.split()[:1])
    if not is_word(corner) and not zero_padded([corner]):
        attempts[:0] = [_Attempt(table, count, outline, NAMELESS) for outline in OUTLINES]
    failures = []
    for attempt in attempts:
        try:
            filled = attempt.read(numbered_lines(table.blocks(plan.frame.lines)), values, budget)
        except InputError as error:
            if type(error) is not InputError:
                raise
            # A file that starts with a zero has a diagonal, so other readings would blame the wrong line.
            is_plausible = not (attempt.outline.shorter and rough(corner) == 0)
            failures.append((attempt.rows_read if is_plausible else -1, error))
            continue
        return attempt.result(values[:filled])
    raise max(failures, key=lambda failure: failure[0])[1]


@dataclass
class _Attempt:
    """One way to read the rows."""

    table: Table
    count: int
    outline: Outline
    naming: re.Pattern[str]
    rows_read: int = 0
    labels: list[str] = field(default_factory=list)
    # For each row: (line, values before it).
    starts: list[list[tuple[int, int]]] = field(default_factory=list)
    diagonal: float | None = None

    def read(self, lines: Iterator[tuple[int, str]], values: Floats, budget: Budget) -> int:
        """Read the rows' distances into `values`, and return how many there are."""
        numbers = Numbers(" ", self.table.numbers.mark)
        filled = 0
        for row in range(self.count):
            found = numbers.of_cells(self._cells(row, lines), partial(self._place, row))
            self._check_diagonal(row, found)
            values[filled : filled + len(found)] = found
            filled += len(found)
            self.rows_read += 1
        self._check_names()
        self._check_edge(values[:filled])
        for number, text in self._notes(lines):
            self.table.pass_over(number, text)
        numbers.finish()
        budget.take_labels(self.labels, lambda row: f"on line {self.starts[row][0][0]}")
        return filled

    def result(self, values: Floats) -> FileData:
        captions = self.table.skipped.values()
        implied = {} if self.diagonal == 0 else stated_similarity("", captions, values)
        if self.naming is not NAMELESS:
            data = Data(distances=self.outline.table(values, self.count), labels=self.labels)
            return FileData(data, "phylip", self.place_of, implied, label_column="1")
        # Without labels to count, the core could not tell whether a triangle has its diagonal.
        implied |= {} if self.outline == SQUARE else {"diagonal": not self.outline.shorter}
        return FileData(
            Data(distances=self.outline.table(values, self.count)), "phylip", self.place_of, implied
        )

    def place_of(self, row: int, column: int) -> str:
        return self._place(self.outline.written_row(row), column)

    def _check_diagonal(self, row: int, found: Floats) -> None:
        """Refuse a triangle whose diagonal is neither all zero nor all the greatest similarity."""
        column = self.outline.diagonal(row, self.count)
        if column is None:
            return
        self.diagonal = found[column] if self.diagonal is None else self.diagonal
        is_even = found[column] == self.diagonal and (self.diagonal == 0 or not (found > self.diagonal).any())
        if self.outline != SQUARE and not is_even:
            raise InputError(f"Expected {self.diagonal:g} on the diagonal at {self._place(row, column)}.")

    def _check_names(self) -> None:
        """Refuse names that are more likely the first column of a damaged triangle without names."""
        names = self.labels
        if self.outline.shorter and names and all(map(is_number, names)):
            are_ids = all(map(is_whole, names)) and names[0] != "0"
            if not (are_ids or counts_up(names) or zero_padded(names)):
                raise InputError(f"Expected a name at the start of line {self.starts[0][0][0]}.")

    def _check_edge(self, values: Floats) -> None:
        """Refuse a nameless triangle that lost its last row, and so passes for one without a diagonal."""
        if self.naming is NAMELESS and self.outline.shorter and self.count > 3:
            lengths = self.outline.lengths(self.count)
            lengths = lengths[lengths > 0]
            edge = values[np.cumsum(lengths) - (1 if self.outline.kind == "lower" else lengths)]
            if (edge == edge[0]).all() and (edge[0] == 0 or edge[0] == values.max() > values.min()):
                raise InputError(f"The file announces {self.count:,} objects, but ends after {len(edge):,}.")

    def _notes(self, lines: Iterator[tuple[int, str]]) -> list[tuple[int, str]]:
        notes = list(islice(lines, NOTE_LINES + 1))
        for number, text in notes:
            words = text.split()
            if 2 * sum(map(is_word, words)) <= len(words) or len(notes) > NOTE_LINES:
                raise InputError(
                    f"The file announces {self.count:,} objects, but goes on at line {number}. "
                    "Correct the count, and send one matrix at a time."
                )
        return notes

    def _place(self, row: int, column: int) -> str:
        lead = self.naming is not NAMELESS
        first, *wrapped = [start for start in self.starts[row] if start[1] <= column]
        return place(wrapped[-1][0], column - wrapped[-1][1]) if wrapped else place(first[0], column + lead)

    def _cells(self, row: int, lines: Iterator[tuple[int, str]]) -> list[str]:
        wanted = len(self.outline.span(row, self.count))
        if not wanted and self.naming is NAMELESS:
            self.starts.append([])
            return []
        number, text = next(lines, (0, ""))
        if not number:
            raise InputError(f"The file announces {self.count:,} objects, but ends after {row:,}.")
        name = self.naming.match(text)
        assert name is not None  # Each pattern for a name also matches the empty string.
        label, cells = name[0].strip(), text[name.end() :].split()
        self.labels += [label] * bool(label)
        self.starts.append([(number, 0)])
        while len(cells) < wanted and (line := next(lines, None)):
            self.starts[row].append((line[0], len(cells)))
            more = line[1].split()
            if not more or not (is_number(more[0]) or line[1][0].isspace()):
                break
            cells += more
        if len(cells) != wanted or not (label or self.naming is NAMELESS):
            row_name = quoted(label) if label else "The row"
            raise InputError(
                f"{row_name} on line {number} has {len(cells):,} distances, but in a PHYLIP file of "
                f"{self.count:,} objects it should have {wanted:,}."
            )
        return cells

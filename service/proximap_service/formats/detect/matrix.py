"""A square matrix or a triangle.

Each way to cut the sample into a header, labels, values and margins is tried. Words are names and numbers
are values, unless numbers as names show more order: an even diagonal, or the same names on both sides.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, combinations, pairwise

import numpy as np

from proximap.errors import InputError, quoted
from proximap_service.formats.detect.proposal import Proposal, Support
from proximap_service.formats.detect.sides import SAMPLE_ROWS, lacks_corner, sides_of
from proximap_service.formats.detect.survey import Survey
from proximap_service.formats.names import check_rows_are_whole, column_names, matched
from proximap_service.formats.outlines import SQUARE, Outline, best_outline
from proximap_service.formats.plan import Frame, MatrixPlan, Sides
from proximap_service.formats.sources.cells import (
    counts_up,
    is_mirrored,
    is_missing,
    is_number,
    is_quantity,
    is_whole,
    is_word,
    mostly_words,
    plain,
    rough,
    zero_padded,
)
from proximap_service.formats.sources.sample import HEAD_LINES, Row
from proximap_service.formats.summaries import TOTAL, summarises

SLACK = 1.25  # Real distances break the triangle inequality a little.
FULL_SIMILARITIES = (1, 100)
TOTAL_ROWS = 8
ONE_ROW_EACH = "Give each object one row and one column, and remove anything else."


def propose(survey: Survey) -> Iterator[Proposal]:
    """Propose the cuts that take only words for names, and then the best that takes numbers too."""
    start, options = survey.start, survey.options
    cells = survey.rows[start].cells[:HEAD_LINES]
    has_names = mostly_words(cells) and not all(map(is_missing, cells[1:]))
    may_be_header = options.header is not False and start + 1 < len(survey.rows)
    first = start + bool(may_be_header and (has_names or (options.header and start == 0)))
    cuts = []
    # Remarks beside a short first row can make it look like a header.
    for cut in chain(
        _cuts(survey, first), _cuts(survey, start) if has_names and (start or not options.header) else ()
    ):
        cuts.append(cut)
        yield cut.proposal(cut.support())
    best = max(cuts, key=lambda cut: (cut.support(), -cut.misfits))
    if best.frame.height > max(len(row.cells) for row in best.rows) + TOTAL_ROWS:
        return  # No other cut makes it square.
    yield from _with_empty_first_rows(best)
    if best.fits and best.sides.label in ("last", "diagonal"):
        return
    others = [*_cuts(survey, best.first, numbers_as_labels=True)]
    if may_be_header and best.first == start:
        others += [*_cuts(survey, start + 1), *_cuts(survey, start + 1, numbers_as_labels=True)]
    if supported := [(cut.support_over(best), cut) for cut in others if cut.may_have_numbers_as_names()]:
        support, cut = max(supported, key=lambda each: (each[0], each[1].evidence[:2]))
        yield cut.proposal(support)


def _cuts(survey: Survey, first: int, numbers_as_labels: bool = False) -> Iterator["_Cut"]:
    """Yield the cuts whose rows begin at `first`. Those that use more of the file come first."""
    sure_end = max(survey.sure_end, first + 1)
    for sides in sides_of(survey, first, numbers_as_labels):
        end = sure_end
        while end < min(len(survey.rows), sure_end + TOTAL_ROWS) and _may_be_row(survey, end, sides):
            end += 1
        yield from (_Cut(survey, first, each, sides) for each in range(end, sure_end - 1, -1))
        if (cut := _Cut(survey, first, sure_end, sides)).ends_with_sums():
            yield replace(cut, end=sure_end - 1)


def _may_be_row(survey: Survey, at: int, sides: Sides) -> bool:
    """Tell whether a line that looks like a note could be a row of the matrix.

    An object can be named Total, or stand alone.
    """
    row = survey.rows[at]
    is_apart = survey.is_marked(row) or survey.follows_empty_line(at)
    return at < survey.end or not (is_apart or any(map(is_word, sides.split(row.cells)[1])))


def _with_empty_first_rows(cut: "_Cut") -> Iterator[Proposal]:
    """Propose a lower triangle whose first rows are names alone, and so look like titles."""
    survey, beside = cut.survey, [row.cells[0] for row in cut.rows[:SAMPLE_ROWS]]
    may_be_names = survey.options.row_labels is None and any(beside) and not any(map(is_quantity, beside))
    if (
        cut.first > survey.start
        or (cut.fits and cut.outline.shorter)
        or not (cut.sides.label or may_be_names)
    ):
        return
    sides = replace(cut.sides, label=cut.sides.label or "first")
    for first in reversed(range(cut.first)):
        if not all(map(is_missing, map(str, sides.split(survey.rows[first].cells)[1]))):
            return
        longer = replace(cut, first=first, sides=sides)
        if longer.misfits:
            continue
        if cut.diagonal is None or not survey.sample.is_set_apart(first):
            # Without that first row, the rest could be similarities with their diagonal.
            is_open = (
                cut.has_diagonal and cut.diagonal in FULL_SIMILARITIES and survey.options.skip_lines is None
            )
            yield longer.proposal(Support.EVEN if is_open and not longer.is_named else Support.NAMED)
        return


@dataclass(frozen=True)
class _Cut:
    """The matrix whose rows are `survey.rows[first:end]`."""

    survey: Survey
    first: int
    end: int
    sides: Sides

    @cached_property
    def rows(self) -> list[Row]:
        return self.survey.rows[self.first : self.end]

    @cached_property
    def labels(self) -> list[str]:
        return [self.sides.split(row.cells)[0] for row in self.rows] if self.sides.label else []

    @cached_property
    def values(self) -> dict[int, list[str]]:
        """The cells of the first rows and of the last two, by row."""
        rows, start = (*self.rows[:SAMPLE_ROWS], *self.rows[-2:]), self.rows[0].index
        return {row.index - start: self.sides.split(row.cells)[1] for row in rows}  # type: ignore[misc]

    @cached_property
    def _shape(self) -> tuple[Outline, int, float | None]:
        return best_outline(self.values, self.height)

    @property
    def height(self) -> int:
        return self.rows[-1].index - self.rows[0].index + 1

    @property
    def outline(self) -> Outline:
        return self._shape[0]

    @property
    def misfits(self) -> int:
        """How many of the sampled rows the outline does not explain."""
        return self._shape[1]

    @property
    def diagonal(self) -> float | None:
        return self._shape[2]

    @property
    def has_diagonal(self) -> bool:
        return self.diagonal is not None and not math.isnan(self.diagonal) and self.height > 1

    @cached_property
    def fits(self) -> bool:
        has_words = not self.sides.label and any(is_word(self.sides.kept(row.cells)[0]) for row in self.rows)
        # A lower triangle would not show the loss of its last row, so a bare name under it is a damaged one.
        loses_row = self.end < self.survey.end and self.outline.kind == "lower" and bool(self.sides.label)
        top = [cells[:HEAD_LINES] for row, cells in self.values.items() if row < 3]
        has_words = has_words or mostly_words(top[0]) or all(any(map(is_word, cells)) for cells in top)
        return not (self.misfits or has_words or (loses_row and not self.is_named))

    @cached_property
    def is_named(self) -> bool:
        return any(map(self._repeats_labels, self._headers))

    @property
    def evidence(self) -> tuple[int, ...]:
        return self.has_diagonal, self.is_named, self.height

    def support(self) -> Support:
        """Return the support for a cut that takes only words for names."""
        if not self.fits:
            return Support.NONE
        if self.diagonal == 0:
            return Support.CERTAIN
        if self.is_named or self.has_diagonal:
            return Support.NAMED if self.is_named else Support.EVEN
        return Support.DOUBTFUL if self.outline == SQUARE and self.diagonal is None else Support.SHAPE

    def support_over(self, plainer: "_Cut") -> Support:
        """Return the support for a cut that takes more numbers for names than `plainer` does."""
        if self.survey.options.header and self.first > plainer.first:
            return Support.NUMBERED
        # In a square, the first row equals the first column, whether they are names or not.
        is_mirror = plainer.outline == SQUARE and not plainer.misfits and self.is_named
        if (
            is_mirror
            and self.labels == self._name_runs[-1][: len(self.labels)]
            and plainer.starts_with_distances()
        ):
            corner = plainer.values[0][0]
            return Support.DOUBTFUL if not corner or is_word(corner) else Support.NONE
        are_codes = any(zero_padded(run) or any(map(is_word, run)) for run in self._name_runs)
        is_index = self.is_named and self.labels[:3] == ["0", "1", "2"]
        return Support.NUMBERED if self.has_diagonal or are_codes or is_index else Support.SHAPE

    def may_have_numbers_as_names(self) -> bool:
        """Tell whether its labels and its header could be names, although they hold numbers."""
        runs, top = self._name_runs, self.survey.rows[self.survey.start]
        if self.misfits or any(len(set(run)) < len(run) or "" in run for run in runs):
            return False
        if self.is_named:
            return self.height > 1
        if self.first > self.survey.start:
            has_number_in_corner = len(runs) == 2 and len(runs[1]) < top.width and is_number(top.cells[0])
            if has_number_in_corner or len(runs[-1]) - self.height not in (0, self.outline != SQUARE):
                return False
        if self.has_diagonal:
            return self.diagonal == 0 or all(is_whole(cell) or is_word(cell) for run in runs for cell in run)
        runs = [run[: HEAD_LINES - self.first] for run in runs]
        return all(
            zero_padded(run) or any(map(is_word, run[1:])) or (run[2:] and counts_up(run)) for run in runs
        )

    def starts_with_distances(self) -> bool:
        """Tell whether the first row is unsorted, and has fractions or fits the triangle inequality."""
        count = next((row for row in range(SAMPLE_ROWS) if row not in self.values), SAMPLE_ROWS)
        rows = [list(map(rough, self.values[row][:count])) for row in range(count)]
        first, cells = rows[0], [str(self.sides.kept(row.cells)[0]) for row in self.rows[1:]]

        if count > 3:
            is_sorted = all(before < after for before, after in pairwise(first[1:]))
        else:  # Two values are often in order by chance.
            is_sorted = counts_up(cells) and self.diagonal is None
        if is_sorted or any(map(is_word, cells)) or zero_padded(cells):
            return False
        others = ((i, j, np.fmax(rows[i][j], rows[j][i])) for i, j in combinations(range(1, count), 2))
        return not all(map(is_whole, cells)) or not any(
            abs(first[i] - first[j]) > SLACK * other or other > SLACK * (first[i] + first[j])
            for i, j, other in others
        )

    def ends_with_sums(self) -> bool:
        """Tell whether the last row adds up the columns. In a square, those sum as the rows do."""
        if self.height < 5 or self.survey.options.keep_totals or 2 not in self.values:
            return False
        *rows, last = (self.values[row] for row in (0, 1, 2, self.height - 1))
        claimed = np.array(list(map(rough, last[:3])))
        if (
            len(claimed) < 3
            or len(set(map(len, rows))) > 1
            or any(rough(cell) > claimed[0] for cell in rows[0][:50])
        ):
            return False
        return summarises("", claimed, np.array([list(map(rough, row)) for row in rows]).T)

    def proposal(self, support: Support) -> Proposal:
        choices: dict[str, object] = {
            "header": self.first > self.survey.start,
            "row_labels": self.sides.label is not None,
        }
        if support is Support.EVEN:  # Its rival has one more line, which this takes for a title.
            choices = {"skip_lines": self.rows[0].number - 1}
        tie_break = {Support.NONE: (-self.misfits,), Support.NAMED: self.evidence}.get(support, ())
        is_shapeless = 2 * self.misfits > min(self.height, SAMPLE_ROWS)
        return Proposal(
            self._refusal() if is_shapeless else self._plan(),
            support,
            choices,
            self.rows[0].number,
            tie_break,
        )

    @cached_property
    def frame(self) -> Frame:
        header, around = self._header, self.survey.rows[: self.first] + self.survey.rows[self.end :]
        names = [""] * lacks_corner(header, self.rows[0]) + header.cells[: header.width] if header else []
        return Frame(self.rows, header, names, [row for row in around if row is not header])

    def _plan(self) -> MatrixPlan:
        header, options = self._header, self.survey.options
        with_numbers = (
            at for at in self.sides.left_out if at > 1 and all(map(is_number, self.frame.cells(at)[:3]))
        )
        return MatrixPlan(
            frame=self.frame,
            skipped={} if options.keep_totals is False else dict.fromkeys(with_numbers, TOTAL),
            sides=self.sides,
            outline=self.outline,
            heading=self._heading(header) if header else [],
            diagonal=self.diagonal,
            must_match=bool(
                options.header
                or not (self.sides.is_spaced or self._is_title or not header or header.width < 3)
            ),
        )

    @cached_property
    def _headers(self) -> list[Row]:
        """The lines that may name the columns, nearest first: units or groups can take up another."""
        above = self.survey.rows[: self.first][::-1] if self.survey.options.header is not False else []
        return above[: 1 if self.first > self.survey.start else 3]

    @property
    def _is_title(self) -> bool:
        return self.survey.options.header is None and self.survey.sample.is_set_apart(self.first - 1)

    @cached_property
    def _header(self) -> Row | None:
        """The line that repeats the labels, or else the nearest that has a distinct name for each column."""
        if named := next(filter(self._repeats_labels, self._headers), None):
            return named
        if self._is_title and (self.sides.label or (self.sides.is_spaced and self.diagonal is not None)):
            return None
        headings = [(row, column_names(self._heading(row))[0]) for row in self._headers]
        sized = [(row, names) for row, names in headings if abs(len(names) - self.height) <= 1]
        distinct = [row for row, names in sized if len(set(names)) == len(names)]
        return next(iter([*distinct, *(row for row, _ in sized[::-1]), *self._headers]), None)

    def _heading(self, header: Row) -> list[str]:
        """Return the header's cells as if the labels stood at the left, and no column was left out."""
        cells = list(
            map(str, self.sides.kept(header.cells[: header.width], lacks_corner(header, self.rows[0])))
        )
        while cells and not cells[-1]:
            cells.pop()
        if self.sides.label == "last" and len(cells) == self.rows[0].width == self.rows[-1].width:
            return cells if cells[-1] in self.labels else [cells[-1], *cells[:-1]]
        return cells[:-1] if self.sides.has_remarks else cells

    def _repeats_labels(self, header: Row) -> bool:
        heading, is_spaced = self._heading(header), self.sides.is_spaced
        if not self.labels or len(heading) < self.height - 1:
            return False
        if len(self.labels) == self.height:
            has_diagonal = self.has_diagonal or self.diagonal == 0
            return (
                matched(heading, self.labels, self.outline, spaces=is_spaced, has_diagonal=has_diagonal)
                is not None
            )
        words = {word for label in self.labels[1:-1] for word in (label.split() if is_spaced else [label])}
        is_sized = is_spaced or len(heading) - self.height <= 1 + (self.outline != SQUARE)
        return is_sized and (words <= set(heading) or set(map(plain, words)) <= set(map(plain, heading)))

    @cached_property
    def _name_runs(self) -> list[list[str]]:
        """The row labels, and then the header if that has numbers."""
        runs = [self.labels] if self.labels else []
        if self.first > self.survey.start:
            choices = column_names(self._heading(self.survey.rows[self.survey.start]))
            runs.append(choices[0 if self.labels and len(choices[0]) == self.height else -1])
        return runs

    def _refusal(self) -> InputError:
        """Say why most rows fit no outline."""
        first, last, header = self.rows[0].number, self.rows[-1].number, self.frame.header
        if header and len(self.labels) == self.height and not self.sides.is_spaced:
            try:
                check_rows_are_whole(self._heading(header), header.number, self.labels, self.frame.lines)
            except InputError as error:
                return error
        start = [self.values[row] for row in range(3) if row in self.values]
        corner, cells = [row[:3] for row in start], list(filter(None, start[0]))
        if len(corner[-1]) == len(corner) == 3 and is_mirrored(corner) and len(set(corner[0])) > 1:
            size = len(list(filter(None, start[0][1:]))) + 1
            beyond = next((row.number for row in self.rows if row.index - self.rows[0].index >= size), last)
            return InputError(
                f"The table starts as a square matrix with {size:,} columns, but has {self.height:,} rows: "
                f"it {'goes on' if self.height > size else 'ends'} at line {beyond}. {ONE_ROW_EACH}"
            )
        # Read as features, a damaged matrix would give a wrong map, so that is not offered for one.
        has_zeros = (
            all(list(map(rough, row)).count(0) == 1 for row in start) and abs(len(cells) - self.height) < 3
        )
        if self.height > 3 and (has_zeros or len(set(map(len, start))) == 3):
            remedy = ONE_ROW_EACH
        elif len(cells) == 2 and not self.labels and all(is_whole(cell) for row in start for cell in row):
            remedy = (
                "If each row is an edge, pass input=edges; if it has an object's features, input=points; "
                "if it is one number with a decimal comma, decimal=comma."
            )
        else:
            remedy = "If each row has an object's features, pass input=points."
        word = next((f", among them the text {quoted(cell)}" for cell in cells if is_word(cell)), "")
        return InputError(
            f"The table is neither square nor a triangle: it has {self.height:,} rows (lines {first} to "
            f"{last}), and line {first} has {len(cells):,} values{word}. {remedy}"
        )

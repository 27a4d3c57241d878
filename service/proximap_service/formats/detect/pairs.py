"""A pair list: two columns of ids that recur and share their values, and a column of distances."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, pairwise

from proximap.errors import InputError
from proximap.inputs import edges
from proximap_service.formats.detect.columns import Columns
from proximap_service.formats.detect.proposal import Proposal, Support
from proximap_service.formats.detect.survey import Survey
from proximap_service.formats.plan import PairsPlan
from proximap_service.formats.similarities import TIE_NAMES, names_similarity
from proximap_service.formats.sources.cells import (
    is_mirrored,
    is_number,
    is_whole,
    is_word,
    mostly_words,
    plain,
)
from proximap_service.formats.sources.sample import NOTE_LINES, WIDEST_LIST

WIDTHS = range(3, WIDEST_LIST + 1)
DISTANCE_NAMES = {"distance", "distances", "dist", "dissimilarity", "value"}
ROW_NAMES = {"id", "index", "no", "n", "row", "pair", "edge", "pairid", "edgeid"}
END_NAMES = (*edges.END_NAMES, ("anchor", "tag"))
TIME_NAME = re.compile(r"(?<![a-z])(?:time(?:stamp)?|date(?:time)?|ts|epoch)(?![a-z])")
TIMESTAMP = re.compile(r"(?:\d{4}-\d\d-\d\d[T ])?\d\d?:\d\d:\d\d.*")
MALFORMED_NUMBER = re.compile(r"^#|(^|\s)\d(?!\d* ?-)")  # "#ERROR", "about 5"
SHARED_HASHES = re.compile(r"\d+/\d+")  # Mash's fifth column
REMEDY = "To use it, name it as the `distance_column`."


def propose(survey: Survey) -> Iterator[Proposal]:
    """Propose a pair list if the options say so, or if two columns behave as its ids do."""
    is_stated = survey.options.layout == "pairs" or survey.options.names_columns
    rows = survey.rows[survey.start : survey.end + 1]
    if not is_stated and (width := max(row.width for row in rows)) not in WIDTHS:
        return
    is_certain = is_stated or rows[-1].index - rows[0].index > width + NOTE_LINES  # No matrix is so long.
    support = Support.CERTAIN if is_certain else Support.RECURRING
    try:
        roles = PairRoles(next(Columns.under_headers(survey)))
        if is_stated or roles.are_likely():
            yield Proposal(roles.plan(), support)
    except InputError as error:
        yield Proposal(error, support)


def named_ends_in(names: list[str]) -> list[int] | None:
    """Return the columns of the two labels, if a header has usual names for them."""
    return next((list(map(names.index, ends)) for ends in END_NAMES if set(ends) <= set(names)), None)


@dataclass(frozen=True)
class PairRoles:
    """Which columns hold the two labels and the distance. `stated` is the distance's column, if known."""

    columns: Columns
    stated: int | None = None

    def are_likely(self) -> bool:
        """Tell whether the columns behave as those of a pair list."""
        columns, rows, width = self.columns, self.columns.rows, len(self._names)
        if len(self.ends) != 2 or not 0 < len(self._distances) < max(2, len(rows)):
            return False
        if any(row.width > width or len(row.cells) < 3 for row in rows[:5]):
            return False
        if len(rows) == 1 and width > 3 and not (columns.frame.header or self._is_mash):
            return False
        first, second = (columns[end] for end in self.ends)
        if len(self._distances) > 1:
            return self._are_words(self.ends) and self._share_values(self.ends)
        if self._are_words(self.ends) or len(self._named) == 1:
            return True
        if any(map(is_word, first + second)):
            return all(first + second) and not all(map(is_number, second)) and self._share_values(self.ends)
        corner = [cells[:3] for cells in (first, second, columns[self._distances[0]])[: len(rows)]]
        recur = len(rows) > 5 or 1 < len(rows) >= len({*first, *second})
        return all(map(is_whole, first + second)) and recur and not is_mirrored(corner)

    def plan(self) -> PairsPlan:
        columns, frame, options = self.columns, self.columns.frame, self.columns.survey.options
        if (
            len(self.ends) != 2
            or not self._distances
            or self._distances[0] not in {*range(len(frame.names))} - {*self.ends}
        ):
            raise InputError(
                f"A pair list needs two labels and a distance on each line, which line {frame.lines.start} "
                "does not have. If it does, name the `delimiter`."
            )
        if len(self._distances) > 1:
            choices = " or ".join(map(frame.title, self._distances[:6]))
            message = f"The distances could be in column {choices}. Name one with `distance_column`."
            raise InputError(message, field="distance_column")
        ends, value = self._telling_ends(), self._distances[0]
        self._check_header(ends, value)
        is_asked = options.distance_column is not None or self._is_mash
        return PairsPlan(
            **columns.common(),
            skipped={} if is_asked else columns.skipped({*ends, value, self._source}, REMEDY),
            ends=[[end] for end in ends],
            value=value,
            value_name=frame.names[value],
            source=self._source,
            are_edges=options.input == "edges" or self._holds_ties(value),
        )

    @cached_property
    def ends(self) -> list[int]:
        """The two label columns: those that the header names; else the two of text; else the first two."""
        words = [column for column in self._candidates if mostly_words(self.columns[column])]
        return named_ends_in(self._names) or (words if len(words) == 2 else self._candidates[:2])

    @cached_property
    def _names(self) -> list[str]:
        return list(map(plain, self.columns.frame.names))

    @cached_property
    def _source(self) -> int | None:
        name = self.columns.survey.options.source_column
        return None if name is None else self.columns.frame.find(name, "source_column")

    @cached_property
    def _is_mash(self) -> bool:
        return len(self._names) == 5 and all(map(SHARED_HASHES.fullmatch, self.columns[4]))

    @cached_property
    def _used(self) -> list[int]:
        """The columns that could have a role."""
        used = [column for column in self.columns.used if column != self._source]
        if self._is_mash:
            return used[:3]
        has_index = self.columns.survey.options.row_labels or (len(used) > 3 and self._is_index(*used[:3]))
        return used[1:] if has_index else used

    @cached_property
    def _named(self) -> list[int]:
        """The columns that are named as the distances, by the options or else by the header."""
        columns, names, asked = self.columns, self._names, self.columns.survey.options.distance_column
        if asked is not None or self.stated is not None:
            return [columns.frame.find(asked, "distance_column") if self.stated is None else self.stated]  # type: ignore[arg-type]
        numeric = [column for column in self._used[2:] if not mostly_words(columns[column])]
        return (
            [column for column in self._used if names[column] in DISTANCE_NAMES]
            or [column for column in self._used if names[column] == "range" and named_ends_in(names)]
            or [column for column in numeric if names_similarity(columns.frame.names[column])]
        )

    @cached_property
    def _candidates(self) -> list[int]:
        """The columns that could hold a label."""
        rest = [column for column in self._used if column not in self._named[:1]]
        is_log = len(self._used) > 3 and rest[:3] == self._used[:3] and self._starts_with_time(*rest[:3])
        return rest[1:] if is_log else rest

    @cached_property
    def _distances(self) -> list[int]:
        """The columns that could hold the distance."""
        if len(self._named) == 1:
            return self._named
        return [at for at in self._used if at not in self.ends and not mostly_words(self.columns[at])]

    def _is_index(self, column: int, *following: int) -> bool:
        """Tell whether a column numbers the pairs, as R, pandas and databases do."""
        columns = self.columns
        if not all(map(is_whole, cells := columns[column])):
            return False
        if columns.frame.header and not self._names[column]:
            return True
        if not all(before < after for before, after in pairwise(map(int, cells))):
            return False
        # The labels of a chain rise too, but then so do those beside them.
        are_ends = all(map(columns.may_hold_ids, following)) and len(set(columns[following[0]])) < len(cells)
        return self._names[column] in ROW_NAMES or (
            are_ends and len(cells) > 3 and self._share_values(following)
        )

    def _starts_with_time(self, column: int, *following: int) -> bool:
        """Tell whether a time stands before two labels. With two columns of times, objects may be moments."""
        are_times = [
            bool(TIME_NAME.search(self.columns.frame.names[at].lower()))
            or all(map(TIMESTAMP.fullmatch, self.columns[at]))
            for at in (column, following[0])
        ]
        return are_times == [True, False] and all(map(self.columns.may_hold_ids, following))

    def _telling_ends(self) -> list[int]:
        """Return the two label columns that tell the pairs apart, as those of families or sites do not."""
        others = [column for column in self._candidates if column != self._distances[0]]
        if named_ends_in(self._names) or len(others) < 3 or self._tell_rows_apart(self.ends):
            return self.ends
        ids = list(filter(self.columns.may_hold_ids, others))
        for ends in combinations(ids, 2):
            if self._share_values(ends) and self._tell_rows_apart(ends):
                return list(ends)
        if len(ids) > 3 or (
            len(ids) > 2 and not (self._share_values(self.ends) or self._are_words(self.ends))
        ):
            raise InputError(
                f"The two labels could be in columns {', '.join(map(self.columns.frame.title, ids[:6]))}. "
                "Leave out the others with `ignore_columns`.",
                field="ignore_columns",
            )
        return self.ends

    def _check_header(self, ends: list[int], value: int) -> None:
        """Refuse a header that is more likely a first pair with a slip in its number."""
        frame = self.columns.frame
        if not frame.header or len(self._named) == 1 or self.columns.survey.options.header:
            return
        labels = {label for end in ends for label in self.columns[end]} - {""}
        is_index = not any(frame.names[end] for end in ends)
        if any(frame.names[end] in labels for end in ends) or (
            MALFORMED_NUMBER.search(frame.names[value]) and not is_index
        ):
            raise InputError(
                f"Line {frame.header.number} looks like a pair, but has no number in column "
                f"{frame.title(value)}. Correct it; if it is the header, pass header=true.",
                field="header",
            )

    def _holds_ties(self, value: int) -> bool:
        """Tell whether the values are named as a graph's weights or strengths, and so are no distances."""
        options = self.columns.survey.options
        is_settled = options.layout or options.distance_column or options.source_column
        if self._names[value] not in TIE_NAMES or is_settled or options.purpose.is_plain:
            return False
        further = (set(self.columns.further(end)) for end in self.ends)
        if named_ends_in(self._names) or not next(further).isdisjoint(next(further)):
            return True
        raise InputError(
            f"Column {self.columns.frame.title(value)} holds no distances, and the two others share no name. "
            "If this is a long table of samples and their features, pass input=points.",
            field="input",
        )

    def _are_words(self, columns: Sequence[int]) -> bool:
        return all(mostly_words(self.columns[column]) for column in columns)

    def _share_values(self, ends: Sequence[int]) -> bool:
        return not set(self.columns[ends[0]]).isdisjoint(self.columns[ends[1]])

    def _tell_rows_apart(self, ends: Sequence[int]) -> bool:
        pairs = list(zip(*(self.columns[end] for end in ends), strict=False))
        return len(set(pairs)) == len(pairs)

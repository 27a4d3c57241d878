"""A table of features: a row for each object, with its label and its group in columns of their own."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import median

from proximap.errors import InputError
from proximap_service.formats.detect.columns import CORNER_NAME, FEATURE_CORNER, ROW_NAME, Columns
from proximap_service.formats.detect.proposal import Proposal, Support
from proximap_service.formats.detect.survey import Survey
from proximap_service.formats.options import FileOptions
from proximap_service.formats.plan import MOST_NAMED, PointsPlan
from proximap_service.formats.sources.cells import (
    counts_up,
    is_number,
    is_whole,
    is_word,
    mostly_words,
    rough,
    zero_padded,
)
from proximap_service.formats.summaries import statistic_named

ID_NAME = re.compile(rf"(?i:{CORNER_NAME.pattern}|.*[ _.-]id|unnamed: 0|row.?names?)|.*[a-z]I[Dd]")
COUNTER_NAME = re.compile(r"(s\.? ?)?(no|nr|num|number)\.?|#|n°|№|row|serial", re.IGNORECASE)
# Under these names, whole numbers that all differ are ids.
UNIT_NAME = re.compile(
    rf"(.*[ _.-])?({COUNTER_NAME.pattern}|code)|sample(no|nr|num|number)"
    r"|plot|site|station|case|specimen|participant|respondent|patient|individual|item|object|record|key",
    re.IGNORECASE,
)
# What describes the taxa beside the samples' columns, also if it is empty or a number.
TAXONOMY = re.compile(
    r"taxonomy|(consensus ?)?lineage|confidence|consensus"
    r"|domain|kingdom|phylum|class|order|family|genus|species",
    re.IGNORECASE,
)
# Text that was probably meant as a feature: 5%, $3, 12 km, (4), TRUE.
DRESSED_NUMBER = re.compile(r"[$€£(<>~]? ?[-+]?\d[\d.,]*+([%€$)-]| \S{1,4}|[ckm]?[gm])?|(?i:true|false)")
CLASS_NAMES, MOST_CLASSES = ("class", "target", "label"), 50
PLACE_NAME = re.compile(
    r"(decimal[ _.]?)?(lat(itude)?|lon(g(itude)?)?|lng)([ _.]?(dd|deg\w*))?", re.IGNORECASE
)
SHORT_SCALE = 10  # The top of most rating scales, at most.
KEEP = "To keep it as a feature, name it in `keep_columns`."


def propose(survey: Survey) -> Iterator[Proposal]:
    """Propose a table of features, and its rival where the first line or column may be names."""
    purpose = survey.options.purpose
    if purpose.takes_categories and (table := _of_words(survey)):
        tables = [table]
    else:
        tables = list(Columns.under_headers(survey))
    for columns in tables:
        for row_labels in _Roles(columns).ways_to_take_first_column():
            choices = {
                "header": columns.first > tables[0].first,
                "row_labels": bool(row_labels),
                "long": "none",
            }
            options = replace(columns.survey.options, row_labels=row_labels)
            try:
                plan = _Roles(replace(columns, survey=replace(columns.survey, options=options))).plan()
            except InputError as error:
                yield Proposal(
                    error,
                    Support.DOUBTFUL if len(tables) == 1 else Support.SHAPE,
                    choices,
                    columns.rows[0].number,
                )
            else:
                yield Proposal(plan, Support.SHAPE, choices, columns.rows[0].number)


def _of_words(survey: Survey) -> Columns | None:
    """Return a table whose first rows hold no number, under its header. None if its first row has one."""
    table = Columns.of_any_cells(survey)
    if survey.options.header is not False and not ((header := table.frame.header) and header.width > 1):
        table = table.without_first_row()
    return None if survey.has_numbers and survey.start <= table.first else table


@dataclass(frozen=True)
class _Roles:
    columns: Columns

    @property
    def options(self) -> FileOptions:
        return self.columns.survey.options

    @property
    def is_turned(self) -> bool:
        return self.options.objects_in == "columns"

    def ways_to_take_first_column(self) -> list[bool | None]:
        """Return the values of `row_labels` to try. Distinct whole numbers may be ids or a feature."""
        columns, stated, first = self.columns, self.options.row_labels, self._leading[0]
        if stated is not None or first not in self._free or not self._may_be_ids(first) or self._is_id(first):
            return [stated]
        ids, top = list(map(int, columns[first])), self._top_rating(first)
        are_doubtful = (len(ids) > 4 and columns.counts_rows(first)) or 0 < top < max(min(ids), max(ids) / 3)
        return [True, False] if are_doubtful else [None]

    def plan(self) -> PointsPlan:
        columns, frame, doubts = self.columns, self.columns.frame, self._doubts
        texts = [column for column in self._texts if column != self._label]
        categories = self._categories(texts)
        group = self._group([column for column in texts if column not in categories])
        if not (features := sorted({*self._numeric, *categories} - {*doubts})):
            raise InputError("The table has no column of numbers. If it has, name its `delimiter`.")
        has_names = bool(self._texts or self._ids) or self._label is not None
        if self.is_turned and has_names and not frame.header and self.options.header is None:
            raise InputError(
                f"Line {frame.lines.start} could name the objects or hold the first feature. "
                "Say which with header=true or header=false.",
                field="header",
            )
        taxonomy = {*columns.used} - {*self._free}
        skipped = columns.skipped({*features, self._label, self._stated_group, *taxonomy}, KEEP)
        repeating = [at for at in self._ids if at in skipped and len(set(columns[at])) < len(columns.rows)]
        reasons = (
            dict.fromkeys(
                repeating, "Its ids repeat; if the table is a long one, name its columns in `long`."
            )
            | doubts
        )
        return PointsPlan(
            **columns.common(),
            skipped={at: f"{reasons.get(at, '')} {remedy}".lstrip() for at, remedy in skipped.items()},
            features=features,
            categories=sorted(categories),
            label=self._label,
            group=group,
            texts=sorted(
                {column for column in (self._label, group, *texts[:1]) if column is not None} - categories
            ),
            is_turned=self.is_turned,
            keeps_totals=self.options.keep_totals,
            kept=frozenset(features if self.options.row_labels is False else self._kept),
        )

    @cached_property
    def _ids(self) -> list[int]:
        """The columns of numbers that tell the rows apart."""
        return [at for at in self._free if self._is_id(at) and not mostly_words(self.columns[at])]

    @cached_property
    def _texts(self) -> list[int]:
        others = self._kept | {*self._ids}
        return [column for column in self._free if column not in others and self.columns.holds_text(column)]

    @cached_property
    def _numeric(self) -> list[int]:
        return sorted({*self._free} - {*self._texts, *self._ids})

    @cached_property
    def _label(self) -> int | None:
        """The column of labels: the one in the options, else the first of text or ids that names the rows."""
        if self._stated_label is not None:
            return self._stated_label
        # Numbers in quotation marks are more often categories, and an index says least.
        texts = [at for at in self._texts if at in self._leading or not all(map(is_number, self.columns[at]))]
        candidates = sorted(texts + self._ids) if self.is_turned else texts + self._ids
        return next(filter(self._names_rows, sorted(candidates, key=self._is_index)), None)

    def _categories(self, texts: list[int]) -> set[int]:
        """Return the features that hold text. If the objects are columns, that must be all of them."""
        if not self.options.purpose.takes_categories or (self.is_turned and self._numeric):
            return set()
        return {*texts, *filter(self.columns.holds_text, self._kept)}

    @cached_property
    def _stated_label(self) -> int | None:
        name = self.options.label_column
        return (
            (self._leading[0] if self.options.row_labels else None)
            if name is None
            else self.columns.frame.find(name, "label_column")
        )

    @cached_property
    def _stated_group(self) -> int | None:
        name = self.options.group_column
        return None if name is None else self.columns.frame.find(name, "group_column")

    @cached_property
    def _kept(self) -> set[int]:
        """The columns that the caller wants as features. A number in `categorical` counts features only."""
        frame, categorical = self.columns.frame, self.options.purpose.categorical
        named = {frame.find(name, "keep_columns") for name in self.options.keep_columns}
        categories = {at for at, name in enumerate(frame.names) if name in categorical}
        return (named | (categories if self.options.purpose.takes_categories else set())) & {*self._free}

    @cached_property
    def _free(self) -> list[int]:
        """The columns whose role the options leave open."""
        names, stated = self.columns.frame.names, (self._stated_label, self._stated_group)
        free = [column for column in self.columns.used if column not in stated]
        return [
            at
            for at in free
            if not (self.is_turned and at not in self._leading and TAXONOMY.fullmatch(names[at]))
        ]

    def _names_rows(self, column: int) -> bool:
        """Tell whether a column's cells all differ.

        A first column with a few repeats still counts as labels.
        """
        cells = self.columns.further(column)
        while len(cells) > 1 and (not cells[-1] or statistic_named(cells[-1])):  # Totals come last.
            cells.pop()
        return len(set(cells)) == len(cells) or (
            column == self._leading[0] and 2 * len(set(cells)) > len(cells)
        )

    def _group(self, texts: list[int]) -> int | None:
        """Return the column of groups. Refuse further text that may be meant as a feature."""
        names, purpose = self.columns.frame.names, self.options.purpose
        if not purpose.takes_categories and (dressed := list(filter(self._is_dressed, self._texts))):
            raise self._stray_text(dressed, "Correct it")
        classes = (column for column in self._doubts if names[column].lower() in CLASS_NAMES)
        group = next(iter([*texts, *classes]), None) if self._stated_group is None else self._stated_group
        if self.is_turned or purpose.is_preferences:
            return None if self.is_turned else group
        if stray := [column for column in texts if column != group and not self._is_prose(column)]:
            are_replicates = self._label is None and len(texts) == 2
            colouring = "To colour by it, name it as the `group_column`"
            raise self._stray_text(
                stray,
                colouring if are_replicates and group == texts[0] else "Compare categories with metric=gower",
            )
        return group

    def _is_dressed(self, column: int) -> bool:
        words = list(filter(is_word, self.columns[column]))
        return bool(column and words and all(map(DRESSED_NUMBER.fullmatch, words)))

    def _stray_text(self, stray: list[int], remedy: str) -> InputError:
        frame = self.columns.frame
        others = f" The same goes for {', '.join(map(frame.title, stray[1:MOST_NAMED]))}." * (len(stray) > 1)
        return InputError(
            f"Column {frame.title(stray[0])} holds text, from line {frame.lines.start}, and a feature must "
            f"be a plain number. {remedy}, or leave it out with `ignore_columns`.{others}"
        )

    def _is_prose(self, column: int) -> bool:
        """Tell whether a column's text is remarks: mostly absent, or of several words."""
        filled = list(filter(None, cells := self.columns[column]))
        return 2 * len(filled) <= len(cells) or 2 * len(" ".join(filled).split()) >= 5 * len(filled)

    def _is_id(self, column: int) -> bool:
        """Tell whether a column of numbers tells the rows apart, and so must not count as a feature."""
        columns, options = self.columns, self.options
        name, first = columns.frame.names[column], columns.rows[0].cell(column)
        is_settled = (
            options.row_labels is False or column in self._kept or (self.is_turned and options.row_labels)
        )
        if is_settled or not (is_whole(first) or is_word(first)):
            return False
        if ID_NAME.fullmatch(name):
            return True
        if column not in self._leading:
            return (
                bool(COUNTER_NAME.fullmatch(name))
                and len(columns.rows) > 2
                and counts_up(columns[column][:50])
            )
        if (columns.frame.header and not name) or zero_padded(columns[column]):
            return True
        if self._stated_label is not None or len(columns.used) < 2 or not all(map(is_whole, columns[column])):
            return False
        counts = len(columns.rows) > 4 and columns.counts_rows(column)
        if self.is_turned and (counts or FEATURE_CORNER.fullmatch(name)) and columns.frame.header:
            return True  # No sample has the counts 1, 2, 3, …
        if options.purpose.is_preferences and ROW_NAME.search(name):
            return True
        # `No` above 1, 2, 3, … may be a feature as well, such as the number of a cycle.
        if UNIT_NAME.fullmatch(name) and not (counts and COUNTER_NAME.fullmatch(name) and first in "01"):
            return True
        return self._may_be_ids(column) and 0 < 3 * self._top_rating(column) < min(map(int, columns[column]))

    @cached_property
    def _leading(self) -> list[int]:
        """The first column that is not blank, and the next too if the first is an index without a name."""
        columns = self.columns
        filled = sorted({*columns.used, *columns.ignored})[:2] or [0]
        return filled if self._is_index(filled[0]) else filled[:1]

    def _is_index(self, column: int) -> bool:
        frame = self.columns.frame
        return frame.header is not None and not frame.names[column] and self.columns.counts_rows(column)

    def _top_rating(self, column: int) -> float:
        """Return the highest of the preferences after a column; 0 for any other table."""
        if not (self.options.purpose.is_preferences and self.columns.frame.header):
            return 0
        cells = (cell for row in self.columns.rows for cell in row.cells[column + 1 :])
        return max(map(rough, filter(is_number, cells)), default=0)

    def _may_be_ids(self, column: int) -> bool:
        """Tell whether a column has whole numbers that all differ, and nothing else gives labels."""
        columns, cells = self.columns, self.columns[column]
        is_open = len(columns.used) > 1 and self._stated_label is None and column not in self._kept
        are_distinct = all(map(is_whole, cells)) and len(set(cells)) == len(cells)
        return (
            is_open
            and are_distinct
            and columns.frame.names[column].lower() != "x"
            and not columns.holds_text(column)
        )

    @cached_property
    def _doubts(self) -> dict[int, str]:
        """The reason for each column of numbers that is no feature unless the caller keeps it."""
        numeric = self._numeric
        columns, names, options = self.columns, self.columns.frame.names, self.options
        if options.row_labels is False or len(numeric) < 2:
            return {}
        doubts = dict.fromkeys(
            columns.survey.sample.hidden_columns & {*numeric}, "It is hidden in the workbook."
        )
        if options.purpose.is_preferences and not self.is_turned:
            doubts |= dict.fromkeys(self._off_the_scale(), "Its values lie off the scale of the others.")
        elif not self.is_turned:
            classes = (
                at for at in numeric if names[at].lower() in CLASS_NAMES and self._has_few_whole_numbers(at)
            )
            doubts |= dict.fromkeys(classes, "It seems to hold classes.")
            places = [at for at in numeric if PLACE_NAME.fullmatch(names[at])]
            if len(places) == 2 and self._are_abundances([at for at in numeric if at not in places]):
                doubts |= dict.fromkeys(places, "It is a place on the globe, and no abundance.")
        doubts = {column: doubt for column, doubt in doubts.items() if column not in self._kept}
        return doubts if len(doubts) < len(numeric) else {}

    def _off_the_scale(self) -> list[int]:
        """Return the columns, such as an age, whose values all lie above a short rating scale."""
        values = {at: [rough(cell) for cell in self.columns[at] if is_number(cell)] for at in self._numeric}
        top = median(max(each, default=0) for each in values.values())
        return [at for at, each in values.items() if 0 < top <= SHORT_SCALE < min(each, default=0)]

    def _has_few_whole_numbers(self, column: int) -> bool:
        cells = list(filter(is_number, self.columns[column]))
        return all(rough(cell).is_integer() for cell in cells) and len(set(cells)) < min(
            len(cells), MOST_CLASSES
        )

    def _are_abundances(self, columns: list[int]) -> bool:
        """Tell whether the metric is one for counts, or the values are never negative and often zero."""
        values = [rough(row.cell(column)) for row in self.columns.rows for column in columns[:50]]
        have_zeros = not any(value < 0 for value in values) and 20 * values.count(0) > len(values)
        return len(columns) > 1 and (self.options.purpose.is_for_counts or have_zeros)

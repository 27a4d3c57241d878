"""Which lines and columns of a table of features are not features: the header, labels, ids and groups."""

import re
from itertools import pairwise

from proximap.errors import InputError
from proximap_service.formats.sources.cells import (
    counts_up,
    is_number,
    is_whole,
    is_word,
    rough,
    zero_padded,
)
from proximap_service.formats.tables.columns import Columns
from proximap_service.formats.text.sheet import Sheet

SAMPLE_ROWS = 20
CORNER_NAME = re.compile(r"#?(sample|row|subject|patient)?.?id|index|name|sample|subject", re.IGNORECASE)
# Above the names of features, when the objects are in columns.
FEATURE_CORNER = re.compile(r"|#?(feature|otu|asv|gene)([ _.-]?id)?|taxon|species", re.IGNORECASE)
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


class PointRoles:
    """`features` are the columns of numbers, and `textual` those that may give labels or groups."""

    def __init__(self, sheet: Sheet):
        options = sheet.options
        self.columns = columns = Columns(sheet, sheet.start + _has_numeric_header(sheet))
        self.is_turned = options.objects_in == "columns"
        self._label = 0 if options.row_labels else None
        self._group = None
        if options.label_column is not None:
            self._label = columns.find(options.label_column, "label_column")
        if options.group_column is not None:
            self._group = columns.find(options.group_column, "group_column")
        named = [column for column in (self._label, self._group) if column is not None]
        free = [column for column in columns.used() if column not in named]
        if self.is_turned:
            free = [column for column in free if not self._describes_taxa(column)]
        self._words = [column for column in free if columns.holds_text(column, SAMPLE_ROWS)]
        self._ids = [column for column in free if column not in self._words and self._is_id(column)]
        self.features = sorted(set(free) - {*self._words, *self._ids})
        for index, column in enumerate(self._words):
            words = list(filter(is_word, columns.sample(column)))
            is_dressed = column and words and all(map(DRESSED_NUMBER.fullmatch, words))
            is_spare = index + len(named) >= 2 and not self.is_turned
            if is_dressed or (is_spare and not self._is_prose(column)):
                raise self._stray_text(column)
        self._words = self._words[: max(0, 2 - len(named))]
        self.textual = named + self._words + (self._ids if self._label is None else [])
        if not self.features:
            raise InputError("The table has no column of numbers. If it has, name its `delimiter`.")
        if self.is_turned and self.textual and not columns.header and options.header is None:
            raise InputError(
                f"Line {columns.rows[0].number} could name the objects or hold the first feature. "
                "Say which with header=true or header=false.",
                field="header",
            )

    def label_and_group(self, texts: dict[int, list[str]]) -> tuple[int | None, int | None]:
        """Unless the options say, labels are the first column of distinct names, and groups the other."""
        label, group = self._label, self._group
        if label is None:
            label = next(
                (column for column in self._words + self._ids if _are_labels(texts[column], column)), None
            )
        for column in self._words:
            if column != label and group is None:
                group = column
            elif column != label and not self._is_prose(column):
                raise self._stray_text(column)
        return label, group

    def feature_names(self, texts: dict[int, list[str]]) -> int | None:
        """With objects in columns: the first column whose cells all differ. A taxonomy's need not."""
        return next((column for column in sorted(texts) if _are_labels(texts[column], column)), None)

    def _describes_taxa(self, column: int) -> bool:
        return column > 0 and TAXONOMY.fullmatch(self.columns.names[column]) is not None

    def _is_prose(self, column: int) -> bool:
        """Whether its text is remarks, and not a class that may have been meant as a feature."""
        cells = self.columns.sample(column)
        filled = list(filter(None, cells))
        return 2 * len(filled) <= len(cells) or 2 * len(" ".join(filled).split()) >= 5 * len(filled)

    def _is_id(self, column: int) -> bool:
        """Whether a column of numbers tells the rows apart, and so must not count as a feature."""
        columns, options = self.columns, self.columns.sheet.options
        name, cells = columns.names[column], columns.sample(column)
        if options.row_labels is False or not cells or not (is_whole(cells[0]) or is_word(cells[0])):
            return False
        if self.is_turned and options.row_labels:
            return False
        if ID_NAME.fullmatch(name) or (column == 0 and ((columns.header and not name) or zero_padded(cells))):
            return True
        if column and COUNTER_NAME.fullmatch(name) and len(cells) > 2 and counts_up(cells):
            return True
        may_be_ids = column == 0 and columns.width > 1 and self._label is None and name.lower() != "x"
        if not may_be_ids or not all(map(is_whole, cells)) or len(set(cells)) < len(cells):
            return False
        if UNIT_NAME.fullmatch(name) and not (len(cells) > 4 and counts_up(cells)):
            return True
        if len(cells) > 4 and all(rough(after) - rough(before) == 1 for before, after in pairwise(cells)):
            raise InputError(
                f"Column {columns.title(0)} counts the rows, so it could be their ids or a feature. "
                "Say which with row_labels=true or row_labels=false.",
                field="row_labels",
            )
        return False

    def _stray_text(self, column: int) -> InputError:
        return InputError(
            f"Column {self.columns.title(column)} holds text, from line {self.columns.rows[0].number}, and a "
            "feature must be a plain number. Correct it, name it as the `label_column` or `group_column`, "
            "or leave it out with `ignore_columns`."
        )


def _are_labels(cells: list[str], column: int) -> bool:
    """A first column with a few repeats is still meant as labels, and the core will name them."""
    distinct = len(set(cells))
    return distinct == len(cells) or (column == 0 and 2 * distinct > len(cells))


def _has_numeric_header(sheet: Sheet) -> bool:
    """Whether the first line that holds numbers is a header, such as pandas' 0, 1, 2 or a run of years."""
    line, *rows = sheet.head[sheet.start : sheet.start + SAMPLE_ROWS]
    has_line_above = sheet.start and (sheet.options.header or not sheet.is_set_apart(sheet.start - 1))
    if has_line_above and sheet.head[sheet.start - 1].width >= max(line.width - 1, min(line.width, 2)):
        return False
    if sheet.options.header is not None or not rows:
        return bool(sheet.options.header)
    cells, below = line.cells[: line.width], rows[0].cells
    corner, numbers = line.cells[0], list(filter(is_number, cells))
    names = [cell for cell, under in zip(cells, below, strict=False) if is_word(cell) and is_number(under)]
    if CORNER_NAME.fullmatch(corner) or len(names) > len(numbers):
        return True
    if sheet.options.objects_in == "columns" and FEATURE_CORNER.fullmatch(corner) and below[0]:
        return True
    if not numbers or not _rises(numbers):
        return False
    are_whole, from_zero = all(map(is_whole, numbers)), numbers[0] == "0" and counts_up(numbers)
    others = [cell for row in rows for cell in row.cells[:20] if is_number(cell)]
    whole_share = sum(map(is_whole, others)) / max(len(others), 1)
    is_index_below = are_whole and not corner and all(row.cells[0] for row in rows)
    is_one_short = counts_up(numbers) and all(row.width == line.width + 1 for row in rows)
    if is_index_below or is_one_short or (from_zero and len(numbers) > 2 and whole_share < 0.5):
        return True
    are_years = are_whole and len(numbers) > 1 and int(numbers[0]) >= 1800 and int(numbers[-1]) <= 2200
    stands_out = are_whole and not whole_share and len(numbers) > (1 if from_zero else 2)
    is_axis = len(numbers) > 7 and not _rises(list(filter(is_number, below)))
    if corner in names or are_years or stands_out or is_axis or (from_zero and len(numbers) > 2):
        raise InputError(
            f"Line {line.number} could be a header of numbers or the first object. "
            "Say which with header=true or header=false.",
            field="header",
        )
    return False


def _rises(numbers: list[str]) -> bool:
    return all(before < after for before, after in pairwise(map(rough, numbers)))

"""A long table: two columns of ids that recur, and tell the rows apart only together, and one of values."""

import math
import re
from collections.abc import Iterator

from proximap.errors import InputError
from proximap_service.formats.detect.columns import Columns
from proximap_service.formats.detect.proposal import Proposal, Support
from proximap_service.formats.detect.survey import Survey
from proximap_service.formats.plan import LongPlan

# Names decide only which of the two ids gives the rows.
ROW_NAME = re.compile(
    r"sample|site|plot|station|rater|judge|consumer|panel|taster|assessor|subject|user|respondent|participant",
    re.IGNORECASE,
)


def propose(survey: Survey) -> Iterator[Proposal]:
    options = survey.options
    if options.long and options.long != ("none",):
        columns = next(Columns.under_headers(survey))
        yield _proposal(columns, [columns.frame.find(name, "long") for name in options.long], Support.CERTAIN)
        return
    is_wide = options.long or options.label_column or options.group_column or options.row_labels is not None
    if (
        is_wide
        or options.objects_in
        or options.purpose.takes_categories
        or options.purpose.is_plain
        or not survey.has_numbers
    ):
        return
    columns = next(Columns.under_headers(survey))
    used = columns.used
    if len(used) == 4 and not columns.frame.names[used[0]] and columns.counts_rows(used[0]):
        used = used[1:]  # The index that R and pandas add.
    if len(used) != 3 or columns.holds_text(used[2]) or not all(map(columns.may_hold_ids, used[:2])):
        return
    if (support := _support(columns, used[:2])) is not Support.NONE:
        yield from _in_either_order(columns, used, support)


def _support(columns: Columns, ids: list[int]) -> Support:
    """Compare the ids with a long table's. Its rival, a table of features, has the support `SHAPE`."""
    first, second = map(columns.further, ids)
    rows, cells = len(first), len(set(zip(first, second, strict=False)))
    recur = rows > 3 and all(1 < len(set(each)) <= rows * 3 / 4 for each in (first, second))
    if not recur or len(first) != len(second):
        return Support.NONE
    texts, is_preferences = sum(map(columns.holds_text, ids)), columns.survey.options.purpose.is_preferences
    if texts == 2:  # A table of features has room for one column of groups only.
        return Support.RECURRING
    # Replicates repeat each cell, but a feature that is a few whole numbers repeats some by chance.
    is_even = rows % cells == 0 or rows < columns.frame.height
    if is_preferences and is_even and (texts or rows > 12):
        return Support.RECURRING if texts or cells == rows else Support.NONE
    is_full = 2 * cells >= len(set(first)) * len(set(second)) or rows < columns.frame.height
    is_named = any(ROW_NAME.search(columns.frame.names[column]) for column in ids)
    if not texts or cells < rows or not (is_full or is_named):
        return Support.NONE
    return Support.RECURRING if is_named else Support.SHAPE


def _in_either_order(columns: Columns, used: list[int], support: Support) -> Iterator[Proposal]:
    """Propose the first id for the rows, unless the names say otherwise, or there would be few raters."""
    first, second, value = used
    are_named = [bool(ROW_NAME.search(columns.frame.names[column])) for column in (first, second)]
    if are_named != [False, True]:
        yield _proposal(columns, used, support)
    has_fewer = len(set(columns.further(first))) < len(set(columns.further(second)))
    is_open = not any(are_named) and has_fewer and columns.survey.options.purpose.is_preferences
    if are_named == [False, True] or is_open:
        yield _proposal(columns, [second, first, value], support)


def _proposal(columns: Columns, used: list[int], support: Support) -> Proposal:
    options = columns.survey.options
    if len(set(used)) != 3:
        raise InputError(
            "`long` names three different columns: of the rows, the columns and the values.", field="long"
        )
    row, column, value = used
    plan = LongPlan(
        **columns.common(),
        row=column if options.objects_in == "columns" else row,
        column=row if options.objects_in == "columns" else column,
        value=value,
        unlisted=math.nan if options.purpose.is_preferences else 0.0,
    )
    return Proposal(plan, support, {"long": ",".join(map(columns.frame.name, used))})

"""A long table: two columns of ids that recur, and tell the rows apart only together, and one of values."""

import math
from collections.abc import Iterator
from dataclasses import replace

from proximap.errors import InputError
from proximap_service.formats.detect.columns import FEATURE_CORNER, ROW_NAME, Columns
from proximap_service.formats.detect.proposal import Proposal, Support
from proximap_service.formats.detect.survey import Survey
from proximap_service.formats.plan import LongPlan
from proximap_service.formats.sources.cells import rough
from proximap_service.formats.summaries import statistic_named

DISTINCT = 0.9  # The share of rows that the two ids must tell apart. A few may have been entered twice.
FEW_RATERS = 12  # So few rows of three ratings can look like a long table by chance.


def propose(survey: Survey) -> Iterator[Proposal]:
    """Propose a long table if `long` names its columns, or if three columns look like two ids and a value."""
    options, purpose = survey.options, survey.options.purpose
    if len(options.long) == 3:
        columns = next(Columns.under_headers(survey))
        yield _proposal(columns, [columns.frame.find(name, "long") for name in options.long], Support.CERTAIN)
        return
    is_wide = options.long or options.label_column or options.group_column or options.row_labels is not None
    if (
        is_wide
        or options.objects_in == "columns"
        or purpose.takes_categories
        or purpose.is_plain
        or not survey.has_numbers
    ):
        return
    columns = next(Columns.under_headers(survey))
    used = columns.used
    if len(used) == 4 and not columns.frame.names[used[0]] and columns.counts_rows(used[0]):
        used = used[1:]  # The index that R and pandas add.
    if len(used) != 3 or columns.holds_text(used[2]):
        return
    first, second, value = used
    are_named = [bool(ROW_NAME.search(columns.frame.names[column])) for column in (first, second)]
    if not all(is_named or columns.may_hold_ids(at) for at, is_named in zip(used, are_named, strict=False)):
        return
    # A site and a depth may be features, but a site and a species are not.
    other = first if are_named[1] else second
    is_kind = (
        purpose.is_preferences
        or columns.holds_text(other)
        or FEATURE_CORNER.fullmatch(columns.frame.name(other))
    )
    if (support := _support(columns, first, second, any(are_named) and bool(is_kind))) is Support.NONE:
        return
    # The first id gives the rows, unless the names say otherwise, or that would make few raters.
    has_fewer = len(set(columns.further(first))) < len(set(columns.further(second)))
    if are_named != [False, True]:
        yield _proposal(columns, used, support)
    if are_named == [False, True] or (purpose.is_preferences and has_fewer and not any(are_named)):
        yield _proposal(columns, [second, first, value], support)


def _support(columns: Columns, first: int, second: int, is_named: bool) -> Support:
    """Rate how well two columns serve as a long table's ids.

    The rival plan, a table of features, has `Support.SHAPE`.
    """
    cells = list(zip(columns.further(first), columns.further(second), strict=False))
    counts, rows = [len(set(each)) for each in zip(*cells, strict=True)], len(cells)
    recur, is_partial = [1 < count <= rows * 3 / 4 for count in counts], rows < columns.frame.height
    # In a sorted table, the first rows may all have one sample, and so not yet repeat a feature.
    if rows < 4 or not (any(recur) if is_partial else all(recur)):
        return Support.NONE
    texts = columns.holds_text(first) + columns.holds_text(second)
    is_preferences = columns.survey.options.purpose.is_preferences
    if is_preferences and (texts or (is_named and rows > FEW_RATERS)):
        return Support.RECURRING  # Its repeats are replicates.
    if len(set(cells)) < DISTINCT * rows:
        if is_named and any(FEATURE_CORNER.fullmatch(columns.frame.name(at)) for at in (first, second)):
            return Support.RECURRING
        if texts < 2:
            return Support.NONE
        names = ",".join(map(columns.frame.name, columns.used[-3:]))
        raise InputError(
            f"Columns {columns.frame.title(first)} and {columns.frame.title(second)} both hold categories. "
            f"If this is a long table whose repeats are to be averaged, pass long={names}; if each row is an "
            "object, metric=gower.",
            field="long",
        )
    if texts == 2 or is_named:  # A table of features has room for one column of groups only.
        return Support.RECURRING
    is_full = 2 * rows >= counts[0] * counts[1] or (is_partial and all(recur))
    return Support.SHAPE if is_full and (texts or (is_preferences and rows > FEW_RATERS)) else Support.NONE


def _proposal(columns: Columns, used: list[int], support: Support) -> Proposal:
    options = columns.survey.options
    if len(set(used)) != 3:
        raise InputError(
            "`long` names a column twice. Name those of the rows, columns and values.", field="long"
        )
    row, column, value = used
    if _ends_with_total(columns, used):
        columns = replace(columns, end=columns.end - 1)
    plan = LongPlan(
        **columns.common(),
        row=column if options.objects_in == "columns" else row,
        column=row if options.objects_in == "columns" else column,
        value=value,
        unlisted=math.nan if options.purpose.is_preferences else 0.0,
        is_stated=support is Support.CERTAIN,
    )
    return Proposal(plan, support, {"long": ",".join(map(columns.frame.name, used))})


def _ends_with_total(columns: Columns, used: list[int]) -> bool:
    """Tell whether the last row is named as a total, by a name that no other has, and exceeds them all."""
    *others, last = ([row.cell(column) for column in used] for row in columns.rows)
    is_named = any(statistic_named(last[at]) and all(row[at] != last[at] for row in others) for at in (0, 1))
    is_largest = bool(others) and not any(rough(row[2]) >= rough(last[2]) for row in others)
    return is_named and (is_largest or "" in last[:2]) and not columns.survey.options.keep_totals

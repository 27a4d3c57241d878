"""A flat list of distances: one column of numbers, or one row."""

from collections.abc import Iterator

from proximap_service.formats.detect.proposal import Proposal, Support
from proximap_service.formats.detect.survey import Survey
from proximap_service.formats.plan import CondensedPlan, Frame
from proximap_service.formats.sources.cells import is_missing, is_number, rough


def propose(survey: Survey) -> Iterator[Proposal]:
    """Propose a flat list for one column of numbers, or for one row."""
    first, rows = survey.start, survey.rows[: max(survey.end, survey.start + 1)]
    cells = rows[first].cells[: rows[first].width]
    is_column = first + 1 < len(rows) and all(row.width == 1 for row in rows[first:])
    # A row that starts with zero, or stands under a header, is more likely a matrix that was cut short.
    is_row = len(rows) == 1 and len(cells) > 2 and rough(cells[0]) != 0 and all(map(is_number, cells))
    if not (is_column or is_row or survey.options.layout):
        return
    while first and is_missing(rows[first - 1].text.strip()):
        first -= 1
    header = rows[first - 1] if first and rows[first - 1].width == 1 else None
    margins = [row for row in (*rows[:first], *survey.rows[len(rows) :]) if row is not header]
    frame = Frame(rows[first:], header, header.cells[:1] if header else [], margins)
    yield Proposal(CondensedPlan(frame=frame), Support.CERTAIN)

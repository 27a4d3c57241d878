"""What became of each column, and which numbers were passed over without being asked."""

from collections.abc import Iterable, Mapping

from proximap.errors import quoted
from proximap_service.formats.plan import ColumnsPlan, Frame
from proximap_service.formats.result import Column, Role
from proximap_service.formats.sources.sample import Row
from proximap_service.formats.summaries import TOTAL, statistic_named

MOST_TOLD = 10  # Rows, and as many columns. `reading` lists the rest.
MARGIN = "It was taken for a title or a note. If it is a row, give it the same cells as the others."


def columns_of(plan: ColumnsPlan, roles: Mapping[int | None, Role]) -> list[Column]:
    """List each column that holds something, with its role."""
    blank, names = set(plan.blank), plan.frame.names
    return [
        Column(plan.frame.name(at), roles.get(at, "ignored")) for at in range(len(names)) if at not in blank
    ]


def skipped_columns(frame: Frame, remedies: Mapping[int, str]) -> list[str]:
    """Say of each of these columns that it is not part of the data, and what keeps it."""
    told = (
        f"Column {frame.title(at)} holds numbers, but is not mapped. {remedies[at]}"
        for at in sorted(remedies)
    )
    return _bounded(told, "columns")


def skipped_row(number: int, name: str, remedy: str) -> str:
    """Say that a line is not part of the data, and what keeps it."""
    return f"Line {number}{f' ({quoted(name)})' if name else ''} holds numbers, but is not mapped. {remedy}"


def skipped_margins(frame: Frame, delimiter: str, warns_of_totals: bool) -> list[str]:
    """Tell of the lines around the table that hold numbers."""
    told = []
    for row in filter(lambda row: _holds_numbers(row, delimiter), frame.margins):
        name, is_below = next(filter(None, row.cells)), row.number > frame.lines.start
        is_total = is_below and (row.numbers > 2 or statistic_named(name) is not None)
        if warns_of_totals or not is_total:
            told.append(skipped_row(row.number, name, TOTAL if is_total else MARGIN))
    return _bounded(told, "lines")


def _holds_numbers(row: Row, delimiter: str) -> bool:
    """Tell whether a line has cells of numbers, and not merely a number in a sentence."""
    is_sentence = delimiter == " " or f"{delimiter} " in row.text
    return 2 * row.numbers > len(row.kinds.replace(" ", "")) if is_sentence else row.numbers > 0


def _bounded(sentences: Iterable[str], things: str) -> list[str]:
    told = list(sentences)
    return told[:MOST_TOLD] + [f"So were {len(told) - MOST_TOLD:,} more {things}."] * (len(told) > MOST_TOLD)

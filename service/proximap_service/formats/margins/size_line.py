"""A line above the table that gives its size, such as "6", "6 4" or "6 6 15"."""

from itertools import islice

from proximap.errors import InputError
from proximap_service.formats.sources.cells import is_whole, is_word
from proximap_service.formats.text.sheet import Line, Sheet


def without_size_line(sheet: Sheet) -> Sheet:
    first, *rows = sheet.head[sheet.start : sheet.start + 5]
    cells = first.cells[0].split() if first.width == 1 else first.cells[: first.width]
    is_settled = sheet.options.skip_lines is not None or sheet.options.header is not None
    if is_settled or len(rows) < 2 or not 0 < len(cells) < 4 or not all(map(is_whole, cells)):
        return sheet
    sizes = list(map(int, cells))
    if sizes[0] < 2 or (len(rows) < 4 and len(set(sizes)) > 1 and sheet.options.input == "distances"):
        return sheet  # Above so few rows, differing numbers are more likely a header.
    if _stands_out(first, rows):
        is_size = _could_count(sizes, _lines_below(sheet, first))
        if not is_size and len(first.cells) < len(rows[0].cells) + (rows[0].width == 1):
            raise InputError(
                f"Line {first.number} looks like the table's size, but does not match the lines below it. "
                f"Add any rows that are lacking; if it is a title, pass skip_lines={first.number}.",
                field="skip_lines",
            )
    else:
        announced = _announced(sizes, rows, sheet.options.input == "points")
        is_size = announced is not None and announced == _lines_below(sheet, first)
        if is_size and sheet.options.input == "points":
            raise InputError(
                f"Line {first.number} could be the table's size or its first object. "
                f"Say which with skip_lines={first.number} or skip_lines={first.number - 1}.",
                field="skip_lines",
            )
    return sheet.with_text(sheet.text.from_line(first.number + 1)) if is_size else sheet


def _stands_out(first: Line, rows: list[Line]) -> bool:
    """Whether the line is too short for a row above these, or for their header."""
    widths = [row.width for row in rows]
    if widths == list(range(widths[0], widths[0] + len(widths))):  # A lower triangle
        return first.width != widths[0] - 1
    return first.width < max(widths) - (first.width > 1)


def _announced(sizes: list[int], rows: list[Line], is_points: bool) -> int | None:
    """The lines that would follow a size line which could also be a row; None if it cannot be one."""
    widths = {row.width for row in rows}
    if is_points:
        return sizes[0] if sizes[1:] == [rows[0].width - is_word(rows[0].cells[0])] else None
    if len(sizes) == 1:
        pairs = sizes[0] * (sizes[0] - 1) // 2
        return pairs if widths == {1} else sizes[0] if is_word(rows[0].cells[0]) else None
    return sizes[-1] if widths == {3} and (len(sizes) == 2 or sizes[0] == sizes[1]) else None


def _could_count(sizes: list[int], lines: int) -> bool:
    """A header adds a line, a triangle may lack one, and a pair list has one for each pair."""
    return any(lines - extra in (size, size * (size - 1) // 2) for size in sizes for extra in (-1, 0, 1))


def _lines_below(sheet: Sheet, first: Line) -> int:
    return sum(1 for _ in islice(sheet.lines(first), 1, None))

"""A table as R or pandas prints it: aligned with spaces, and in panels if it is wider than the console."""

import re
from itertools import pairwise

from proximap_service.formats.sources.cells import in_quotes, is_whole, is_word
from proximap_service.formats.text.sheet import Sheet

PRINTED_BYTES = 1 << 22  # R stops printing at 99,999 values.
WORD = re.compile(r"\S+")

Panel = list[tuple[int, str]]  # A header, then a line for each row label.


def as_one_table(sheet: Sheet) -> Sheet:
    """The panels side by side, on the lines of the first one, with quotes around names that have spaces."""
    panels = _panels(sheet)
    split = [_by_alignment(panel) for panel in panels]
    if len(panels) < 2 and not any(split):
        return sheet
    parts = [
        aligned or [("", panel[0][1]), *(sheet.label_and_rest(*line) for line in panel[1:])]
        for panel, aligned in zip(panels, split, strict=True)
    ]
    if len({tuple(label for label, _ in panel) for panel in parts}) > 1:
        return sheet
    titles = [line for line in sheet.head if line.number < panels[0][0][0]]
    sheet.pass_titles(len(titles))
    joined, last = [], 0
    for (number, _), row in zip(panels[0], zip(*parts, strict=True), strict=True):
        label = in_quotes(row[0][0]) if row[0][0] else ""
        joined += ["\n" * (number - last - 1), label, *(f" {rest}" for _, rest in row), "\n"]
        last = number
    return sheet.with_text(sheet.text.replaced("".join(joined)))


def with_numbered_names(sheet: Sheet) -> Sheet:
    """Between spaces, the number in labels such as "Site 1" and "Site 2" would pass for a value."""
    rows = sheet.head[sheet.start :][-8:]
    if sheet.delimiter != " " or len(rows) < 3 or sheet.options.row_labels is not None:
        return sheet
    word, rows = rows[-1].cells[0], rows[1:]
    numbers = {row.cells[1] for row in rows if row.width > 1 and row.cells[0] == word}
    is_pair_list = sheet.options.input == "distances" and {row.width for row in rows} == {3}
    is_headed = sheet.start and sheet.head[sheet.start - 1].width == rows[-1].width
    if is_pair_list or is_headed or not is_word(word) or sum(map(is_whole, numbers)) < len(rows):
        return sheet
    name = re.compile(rf"(?<!\S){re.escape(word)} \d+(?!\S)")
    return sheet.with_text(
        sheet.text.edited(lambda _, line: name.sub(lambda found: in_quotes(found[0]), line))
    )


def _panels(sheet: Sheet) -> list[Panel]:
    if sheet.delimiter != " " or sheet.text.size > PRINTED_BYTES:
        return []
    first = next((line for line in sheet.head[: sheet.start + 1] if line.text[0] == " "), None)
    panels: list[Panel] = []
    for number, text in sheet.lines(first) if first else []:
        if text[0] != " ":
            panels[-1].append((number, text))
        elif panels and len(panels[-1]) == 1:
            return []
        else:
            panels.append([(number, text)])
    return panels


def _by_alignment(panel: Panel) -> list[tuple[str, str]] | None:
    """Each line's label and the rest, where splitting at spaces would go wrong and the columns are aligned.

    Labels stand to the left of the header, and each value ends under the end of its column's name.
    """
    header, *rows = (text for _, text in panel)
    indent = len(header) - len(header.lstrip())
    values = [{word.end(): word[0] for word in WORD.finditer(row) if word.end() > indent} for row in rows]
    edges = sorted(set().union(*values))
    name_ends = [word.end() for word in WORD.finditer(header)]
    if not edges or not set(edges) <= set(name_ends) or edges[-1] != name_ends[-1] or '"' in header:
        return None
    labels = [
        row[: min((end - len(word) for end, word in cells.items()), default=len(row))].rstrip()
        for row, cells in zip(rows, values, strict=True)
    ]
    has_gaps = any(list(cells) != edges[: len(cells)] for cells in values)
    if not all(labels) or "  " in "\n".join(labels) or not (has_gaps or " " in "".join(labels)):
        return None
    names = [header[start:end].strip() for start, end in pairwise([0, *edges])]
    rests = [" ".join(cells.get(edge, "NA") for edge in (edges if has_gaps else cells)) for cells in values]
    return [("", " ".join(map(in_quotes, names))), *zip(labels, rests, strict=True)]

"""A table as R or pandas prints it: aligned with spaces, and in panels if it is wider than the console."""

import re
from itertools import pairwise

from proximap_service.files.text.sheet import Sheet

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
        label = _quoted(row[0][0]) if row[0][0] else ""
        joined += ["\n" * (number - last - 1), label, *(f" {rest}" for _, rest in row), "\n"]
        last = number
    return sheet.with_text(sheet.text.replaced("".join(joined)))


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
    """Each line's label and the rest, if a name has a space and every value ends under the end of a name."""
    header, *rows = (text for _, text in panel)
    indent = len(header) - len(header.lstrip())
    edges: set[int] = set()
    split = []
    for row in rows:
        ends = [word.end() for word in WORD.finditer(row)]
        label_end = max((end for end in ends if end <= indent), default=0)
        edges.update(end for end in ends if end > indent)
        split.append((row[:label_end], row[label_end:]))
    name_ends = [word.end() for word in WORD.finditer(header)]
    if not edges <= set(name_ends) or not all(label for label, _ in split) or name_ends[-1] not in edges:
        return None
    if not any(" " in label for label, _ in split) or '"' in header:
        return None
    names = [header[start:end].strip() for start, end in pairwise([0, *sorted(edges)])]
    return [("", " ".join(map(_quoted, names))), *split]


def _quoted(name: str) -> str:
    return '"{}"'.format(name.replace('"', '""'))

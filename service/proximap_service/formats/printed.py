"""A table as R or pandas prints it: aligned with spaces, and in panels if it is wider than the console."""

import re
from itertools import pairwise

from proximap_service.formats.detect import phylip
from proximap_service.formats.detect.survey import Survey
from proximap_service.formats.options import FileOptions
from proximap_service.formats.sources.block import numbered_lines
from proximap_service.formats.sources.cells import in_quotes, is_whole, is_word
from proximap_service.formats.sources.delimited import Delimited
from proximap_service.formats.sources.lines import Text
from proximap_service.formats.sources.sample import HEAD_LINES

PRINTED_BYTES = 1 << 22  # R stops printing at 99,999 values.
WORD = re.compile(r"\S+")

Panel = list[tuple[int, str]]  # A header, then a line for each row label.


def as_one_table(table: Delimited, options: FileOptions) -> Text | None:
    """Return a printed table as plain cells between spaces, or None if it is that already."""
    survey = Survey(table.sample, options)
    if not survey.has_numbers or phylip.plan_of(survey):
        return None
    # A short last panel looks like notes, and a note spoils the alignment.
    for end in dict.fromkeys([len(survey.rows), max(survey.end, 1)]):
        if text := _side_by_side(table, survey, end):
            return text
    return _with_numbered_names(table.text, survey)


def _side_by_side(table: Delimited, survey: Survey, end: int) -> Text | None:
    """Join the panels above `rows[end]` on the lines of the first, with quotes around names with spaces."""
    panels = _panels(table, survey, end)
    split = [_by_alignment(panel) for panel in panels]
    if len(panels) < 2 and not any(split):
        return None
    parts = [
        aligned or [("", panel[0][1]), *(table.label_and_rest(*line) for line in panel[1:])]
        for panel, aligned in zip(panels, split, strict=True)
    ]
    if len({tuple(label for label, _ in panel) for panel in parts}) > 1:
        return None
    for margin in survey.rows:
        if not panels[0][0][0] <= margin.number <= survey.rows[end - 1].number:
            table.pass_over(margin.number, margin.text)
    joined, last = [], 0
    for (number, _), row in zip(panels[0], zip(*parts, strict=True), strict=True):
        label = in_quotes(row[0][0]) if row[0][0] else ""
        joined += ["\n" * (number - last - 1), label, *(f" {rest}" for _, rest in row), "\n"]
        last = number
    return table.text.replaced("".join(joined))


def _with_numbered_names(text: Text, survey: Survey) -> Text | None:
    """Quote labels such as "Site 1" and "Site 2", whose number would pass for a value."""
    start, options = survey.start, survey.options
    rows = survey.rows[start : min(survey.end, HEAD_LINES)][-8:]
    if len(rows) < 3 or options.row_labels is not None:
        return None
    word, rows = rows[-1].cells[0], rows[1:]
    numbers = {row.cells[1] for row in rows if row.width > 1 and row.cells[0] == word}
    is_pair_list = options.input == "distances" and {row.width for row in rows} == {3}
    is_headed = start and survey.rows[start - 1].width == rows[-1].width
    if is_pair_list or is_headed or not is_word(word) or sum(map(is_whole, numbers)) < len(rows):
        return None
    name = re.compile(rf"(?<!\S){re.escape(word)} \d+(?!\S)")
    return text.edited(lambda _, line: name.sub(lambda found: in_quotes(found[0]), line))


def _panels(table: Delimited, survey: Survey, end: int) -> list[Panel]:
    """Split the lines at each indented header."""
    first = next((row for row in survey.rows[: min(survey.start + 1, end)] if row.text[0] == " "), None)
    if first is None or table.size > PRINTED_BYTES:
        return []
    panels: list[Panel] = []
    for number, text in numbered_lines(table.blocks(range(first.number, survey.rows[end - 1].number + 1))):
        if text[0] != " ":
            panels[-1].append((number, text))
        elif panels and len(panels[-1]) == 1:
            return []
        else:
            panels.append([(number, text)])
    return panels


def _by_alignment(panel: Panel) -> list[tuple[str, str]] | None:
    """Return each line's label and the rest, if the columns are aligned and spaces would split them wrongly.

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

"""A PHYLIP file, which announces itself by a line that holds only the number of objects."""

from proximap.errors import InputError
from proximap_service.formats.detect.survey import Survey
from proximap_service.formats.plan import Frame, PhylipPlan
from proximap_service.formats.sources.cells import is_number, is_whole, is_word, rough


def plan_of(survey: Survey) -> PhylipPlan | None:
    """Return the plan for a PHYLIP file, or None for any other file."""
    options = survey.options
    is_open = options.input == "distances" and options.layout is None and not options.names_columns
    if options.layout != "phylip" and not (is_open and survey.has_numbers):
        return None
    line, *rows = survey.rows[survey.start :]
    first, *words = [row.text[:200].split() for row in (line, *rows[:4])]
    if len(first) == 1 and is_whole(first[0]) and rows and first[0] != "0":
        is_indented = any(row.text[0] == " " for row in rows[:4])
        if not is_open or _are_its_rows(words, int(first[0]), survey.sample.delimiter, is_indented):
            return PhylipPlan(frame=Frame(rows, line, [], survey.rows[: survey.start]), count=int(first[0]))
    if is_open:
        return None
    raise InputError("A PHYLIP file starts with a line that holds only the number of objects.")


def _are_its_rows(rows: list[list[str]], count: int, delimiter: str, is_indented: bool) -> bool:
    """Tell PHYLIP's rows from those of another layout under a line with its size."""
    widths, rows = list(map(len, rows)), rows[:2]
    is_delimited = delimiter not in " \t" and any(delimiter in row[0] for row in rows if row)
    is_pair_list = widths == [3] * 4 and not is_indented
    is_header = 2 < widths[0] == count and all(map(is_word, rows[0])) and all(map(is_number, rows[-1][-1:]))
    if is_delimited or is_pair_list or is_header:
        return False
    if not all(is_number(row[0]) for row in rows if row):
        return True
    # With numbers for names, it could be a column of numbers, or a bare triangle.
    is_triangle = widths[:2] == [2, 3][: len(rows)] and any(rough(row[-1]) for row in rows)
    return not is_triangle and max(widths[:2]) > 1

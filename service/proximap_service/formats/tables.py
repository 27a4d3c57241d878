"""A table that does not name its format. Its cells give a sample, the sample a plan, and the plan data."""

import io
import re
from dataclasses import replace

from proximap.errors import InputError, quoted
from proximap_service.formats.detect import detect
from proximap_service.formats.detect.delimiter import delimiter_of, is_one_column
from proximap_service.formats.detect.edges import LENGTH_NAMES
from proximap_service.formats.errors import UnreadableError
from proximap_service.formats.options import DELIMITERS, MARKS, FileOptions
from proximap_service.formats.plan import MOST_NAMED, PairsPlan, PhylipPlan
from proximap_service.formats.printed import as_one_table
from proximap_service.formats.read import carry_out
from proximap_service.formats.result import FileData
from proximap_service.formats.sources.block import numbered_lines
from proximap_service.formats.sources.delimited import Delimited
from proximap_service.formats.sources.lines import Text
from proximap_service.formats.sources.sample import WIDEST_LIST, first_lines
from proximap_service.formats.sources.source import DECLARED_DELIMITER, Source
from proximap_service.formats.sources.table import Table

# As networkx writes an edge's attributes, and one of them that is a number.
ATTRIBUTES, ATTRIBUTE = re.compile(r" \{.*\}$"), re.compile(r"'([^']+)': (?:np\.\w+\()?([-+.\d][^,)}]*)")
LONGEST_EDGE = 5000  # Characters.
KONECT_COMMENT = re.compile(r"%(\s|$)")


def read_table(source: Source, options: FileOptions) -> FileData:
    """Find the layout of a table, and read it."""
    options.check_objects_in()
    attribute = None
    if options.input == "edges" and isinstance(source, Text):
        source, attribute = _without_annotations(source, options.distance_column)
        options = replace(options, distance_column=None) if attribute else options
    table = table_of(source, options)
    may_be_cut = isinstance(table, Delimited) and options.input != "edges" and not options.delimiter
    if may_be_cut and is_one_column([row.text for row in table.sample.rows], options):
        table = table_of(source, replace(options, delimiter="semicolon"))
    if isinstance(table, Delimited) and table.delimiter == " " and options.input != "edges":
        text = as_one_table(table, options)
        table = table if text is None else table_of(text, replace(options, delimiter="space"))
    rows = table.sample.rows
    if options.input == "distances" and len(rows) > 2:  # So wide a table can only be a matrix.
        table.budget.check_objects(len(list(filter(None, rows[len(rows) // 2].cells))) - WIDEST_LIST)
    plan = detect(table.sample, table.settled(options))
    if isinstance(plan, PhylipPlan) and not isinstance(table, Delimited):
        table = table_of(as_text(table), replace(options, delimiter="tab"))
    if attribute and isinstance(plan, PairsPlan):
        plan = replace(plan, value_name=attribute)
    return carry_out(plan, table, warns_of_totals=options.keep_totals is None)


def table_of(source: Source, options: FileOptions) -> Table:
    """Return a source as cells. Text is split at the delimiter that is named, declared or found."""
    if isinstance(source, Table):
        return source
    assert isinstance(source, Text)
    head = first_lines(numbered_lines(source.blocks()))
    if head and (declared := DECLARED_DELIMITER.fullmatch(head[0][1])):
        source, delimiter = source.from_line(head[0][0] + 1), declared[1]
        head = first_lines(numbered_lines(source.blocks()))
    else:
        delimiter = "" if options.delimiter else delimiter_of([text for _, text in head])
    if not head:
        raise UnreadableError("The file is empty.")
    return Delimited(
        source,
        head,
        DELIMITERS[options.delimiter] if options.delimiter else delimiter,
        MARKS[options.decimal],
    )


def as_text(source: Source) -> Text:
    """Return a source as text, for a format that is one of lines but was pasted into a workbook."""
    if isinstance(source, Text):
        return source
    lines, last = io.BytesIO(), 0
    for number, line in source.raw_lines():
        lines.write(("\n" * (number - last - 1) + f"{line}\n").encode(errors="replace"))
        last = number
    text = Text(lines, "utf-8", source.budget)
    text.skipped = source.skipped
    return text


def _without_annotations(text: Text, wanted: str | None) -> tuple[Text, str | None]:
    """Pass over KONECT's opening comments, and make one of networkx's attributes a third cell.

    Return the text, and the name of that attribute.
    """
    head = first_lines(numbered_lines(text.blocks()))
    text = text.from_line(next((number for number, line in head if not KONECT_COMMENT.match(line)), 1))
    if not head or len(head[-1][1]) > LONGEST_EDGE or not ATTRIBUTES.search(head[-1][1]):
        return text, None
    found = list(
        dict.fromkeys(name for _, line in head for name, _ in ATTRIBUTE.findall(line[:LONGEST_EDGE]))
    )
    usual = (name for names in LENGTH_NAMES for name in found if name in names)
    name = wanted or next(usual, found[0] if len(found) == 1 else "weight")
    if found and name not in found:
        choices = " or ".join(map(quoted, found[:MOST_NAMED]))
        raise InputError(
            f"The lengths could be {choices}. Name one with `distance_column`.", field="distance_column"
        )

    def as_cell(attributes: re.Match[str]) -> str:
        return f" {dict(ATTRIBUTE.findall(attributes[0])).get(name, 1 if name == 'weight' else 'NA')}"

    return text.edited(lambda _, line: ATTRIBUTES.sub(as_cell, line)), name

"""A table in Markdown, or drawn with the same bars and rules by psql, MySQL or Org mode."""

import re
from dataclasses import replace

from proximap_service.formats.options import FileOptions
from proximap_service.formats.result import FileData
from proximap_service.formats.sources.cells import in_quotes
from proximap_service.formats.sources.source import Source
from proximap_service.formats.tables import as_text, read_table

RULE = r"(?=.*[|+])(?=.*(?:--|==|:-|-:|^\|-\|(?:-\|)+$))[-=:|+ \t]++$"
SIGNATURE = re.compile(rf"^[^|\n]*+\|.*\n{RULE}", re.MULTILINE)
RULE_LINE = re.compile(RULE)
BAR = re.compile(r"(?<!\\)\|")
MARKUP = re.compile(r'[*`\\"]|__')
EMPHASIS = re.compile(r"(\*\*|__|\*|`)(.+)\1")
ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])")


def read(text: Source, options: FileOptions) -> FileData:
    """Read the lines that have bars as a table, and pass over the text around them."""

    def edit(number: int, line: str) -> str | None:
        line = line.strip()
        if RULE_LINE.match(line):
            return None
        if "|" not in line:
            text.pass_over(number, line)
            return None
        line = line.removeprefix("|") if has_outer_bars else line
        line = line.removesuffix("|") if has_outer_bars and not line.endswith("\\|") else line
        return "|".join(map(_plain, BAR.split(line))) if MARKUP.search(line) else line

    opening = text.raw_lines()
    next(opening)
    has_outer_bars = next(opening)[1].startswith(("|", "+"))
    header = options.header is not False
    return read_table(as_text(text).edited(edit), replace(options, delimiter="pipe", header=header))


def _plain(cell: str) -> str:
    """Return the cell's text without emphasis and escapes, quoted as in CSV."""
    cell = cell.strip()
    cell = emphasised[2] if (emphasised := EMPHASIS.fullmatch(cell)) else cell
    return in_quotes(ESCAPE.sub(r"\1", cell))

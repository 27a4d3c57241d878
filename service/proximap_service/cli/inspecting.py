"""The command `inspect`: how `embed` would understand its files."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import click
import numpy as np

from proximap import Reading
from proximap.operations.embed import EMBED
from proximap_service.cli.environment import job_limits
from proximap_service.cli.flags import OUTPUT, parameters_of
from proximap_service.cli.operations import check_targets, files_of, refusing, warn
from proximap_service.cli.reading import read_files
from proximap_service.formats.writers import to_json
from proximap_service.inspection.inspecting import inspect
from proximap_service.inspection.result import Inspection, Preview, clipped

HELP = (
    "Show how embed would read the data, and solve nothing.\n\nIt takes the files and options of embed, and "
    "refuses what that refuses before it solves. FILE may be gzipped, or - for standard input."
)
NAMES_IN_A_LINE, CELL_WIDTH = 8, 24


def inspect_command() -> click.Command:
    output_format = click.Option(
        ["--format"],
        type=click.Choice(["text", "json"]),
        help="By default text, unless the name of --output ends in .json. JSON is as /v1/readings gives it.",
    )
    parameters = parameters_of(EMBED, [OUTPUT, output_format])
    return click.Command("inspect", callback=_run, params=parameters, help=HELP)


def _run(**flags: Any) -> None:
    files, output = files_of(EMBED, flags), flags["output"]
    is_json = (flags["format"] or Path(output or "-").suffix[1:].lower()) == "json"
    with refusing():
        check_targets(files, output)
        call = read_files(EMBED, files, flags, job_limits())
        call.cost()
        found = inspect(call)
        warn(found.warnings)
        with click.open_file(output or "-", "wb") as stream:
            stream.write((to_json(found) if is_json else _as_text(found).encode()) + b"\n")


def _as_text(found: Inspection) -> str:
    facts = [f"{name:<10} {_printable(fact)}" for name, fact in _facts(found)]
    return "\n".join([*facts, "", *_table(found.preview)])


def _facts(found: Inspection) -> Iterator[tuple[str, str]]:
    """Yield the lines above the table, each as its heading and its text."""
    yield "Data", f"{found.data_field}, of {found.objects:,} objects"
    if reading := found.reading:
        yield "File", _kind_of_file(reading)
        if reading.skipped_lines:
            yield "Skipped", f"lines {_some([str(line) for line in reading.skipped_lines])}"
    by_role = sorted(found.columns, key=lambda column: column.role)
    roles = [
        f"{role}: {_some([column.name for column in columns])}"
        for role, columns in groupby(by_role, lambda column: column.role)
    ]
    yield from _section("Columns", roles, found.columns_left_out)
    variables = [
        f"{each.name}: {each.holds}, {each.distinct:,} distinct, {each.missing:,} missing"
        for each in found.variables
    ]
    yield from _section("Variables", variables, found.variables_left_out)
    options = [
        f"{name}={_some(list(map(str, value))) if isinstance(value, list) else value}"
        for name, value in found.implied_options.items()
    ]
    yield from _section("Implied", options, 0)


def _section(heading: str, lines: list[str], left_out: int) -> Iterator[tuple[str, str]]:
    for at, line in enumerate([*lines, f"and {left_out:,} others"] if left_out else lines):
        yield "" if at else heading, line


def _kind_of_file(reading: Reading) -> str:
    settled = {name: getattr(reading, name) for name in ("encoding", "delimiter", "decimal")}
    header = [f"header in line {reading.header_line:,}"] if reading.header_line else []
    return ", ".join([reading.format, *(f"{name}={each}" for name, each in settled.items() if each), *header])


def _some(names: Sequence[str]) -> str:
    more = len(names) - NAMES_IN_A_LINE
    return ", ".join(names[:NAMES_IN_A_LINE]) + (f" and {more:,} more" if more > 0 else "")


def _table(preview: Preview) -> Iterator[str]:
    """Yield the first rows in aligned columns: names to the left, and numbers to the right."""
    columns = []
    for name in ("source", "label", "to", "group"):
        if any(cells := [getattr(row, name) or "" for row in preview.rows]):
            columns.append(_aligned([name, *cells], "<"))
    for at, name in enumerate(preview.header):
        values = [row.values[at] for row in preview.rows]
        columns.append(_aligned([name, *("-" if np.isnan(each) else f"{each:.7g}" for each in values)], ">"))
    yield from map("  ".join, zip(*columns, strict=True))
    left_out = {"rows": preview.rows_left_out, "values in each row": preview.values_left_out}
    if more := [f"{count:,} {what}" for what, count in left_out.items() if count]:
        yield f"Not shown: {', and '.join(more)}."


def _aligned(cells: list[str], side: str) -> list[str]:
    cells = [clipped(_printable(cell), CELL_WIDTH) for cell in cells]
    width = max(map(len, cells))
    return [f"{cell:{side}{width}}" for cell in cells]


def _printable(text: str) -> str:
    """Spell out the characters that would break a line or steer a terminal."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)

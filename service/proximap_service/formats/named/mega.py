"""MEGA's distance files: `!` commands, a `#name` for each taxon, then one triangle without its diagonal."""

import re
from collections.abc import Iterator
from dataclasses import replace

from proximap.errors import InputError
from proximap_service.formats.errors import UnsupportedError
from proximap_service.formats.named.declared import declared_count, declared_matrix
from proximap_service.formats.named.runs import NumberRun
from proximap_service.formats.options import MARKS, FileOptions
from proximap_service.formats.outlines import Outline
from proximap_service.formats.result import FileData
from proximap_service.formats.sources.cells import is_word
from proximap_service.formats.sources.source import Source

SIGNATURE = re.compile(r"\A#mega(?![\w\t,;|])", re.IGNORECASE)
SETTING = re.compile(r"\b(datatype|dataformat|ntaxa|nseqs|missing)\s*=\s*([^\s;]+)", re.IGNORECASE)
STATEMENT = re.compile(r"\s*+([^;]*+)(;?)")
BRACKET = re.compile(r"([\[\]])")
TAXON = re.compile(r"#(.*?)(?:_?\{([^{}]*)\})?")
OUTLINES = {"lowerleft": Outline("lower", shorter=1), "upperright": Outline("upper", shorter=1)}
NOT_DISTANCES = "This MEGA file holds sequences. Compute their pairwise distances in MEGA, and export those."

Settings = dict[str, tuple[str, int]]  # Each one's value and line.


def read(text: Source, options: FileOptions) -> FileData:
    """Read the taxa, their groups and the triangle."""
    settings: Settings = {}
    labels: list[str] = []
    groups: list[str] = []
    run = NumberRun(text.budget, MARKS[options.decimal])
    for number, line in _data_lines(text, settings):
        if settings.get("datatype", ("distance",))[0] not in ("distance", "distances"):
            raise UnsupportedError(NOT_DISTANCES)
        if not run.count and (taxon := TAXON.fullmatch(line)):
            labels.append(taxon[1].strip())
            groups.append(taxon[2] or "")
            text.budget.check_objects(len(labels))
            text.budget.take_labels([labels[-1], groups[-1]], lambda _: f"of taxon {len(labels)}")
            continue
        missing = ("n/c", settings.get("missing", ("?",))[0])
        cells = ["?" if cell in missing else cell for cell in line.split()]
        is_complete = run.count >= len(labels) * (len(labels) - 1) // 2
        if not labels or (is_complete and (is_word(cells[0]) or any(map(is_word, cells[1:3])))):
            text.pass_over(number, line)  # An old-style title, or the caption that MEGA puts at the end.
        elif is_word(cells[0]) and not run.count:
            raise UnsupportedError(NOT_DISTANCES)
        else:
            run.add(number, cells)
    _check_count(settings, labels)
    found = declared_matrix(run, _form(settings, run, len(labels)), len(labels), labels)
    return replace(found, data=replace(found.data, groups=groups if any(groups) else None))


def _data_lines(text: Source, settings: Settings) -> Iterator[tuple[int, str]]:
    """Yield the lines without commands and [comments]. What `!Format` says goes into `settings`."""
    command, depth = "", 0
    for index, (number, line) in enumerate(text.raw_lines()):
        kept = []
        for statement, end in STATEMENT.findall(line if index else line[len("#mega") :]):
            if statement.startswith(("!", "#")) and not depth:  # A title often lacks its semicolon.
                command = statement[:7].lower() if statement[0] == "!" else ""
            if command == "!format":
                settings |= {
                    key.lower(): (value.lower(), number) for key, value in SETTING.findall(statement)
                }
            if command:
                command = "" if end else command
                continue
            for part in BRACKET.split(statement):
                if part in ("[", "]"):
                    depth = max(0, depth + (1 if part == "[" else -1))
                elif not depth:
                    kept.append(part)
        if line := " ".join(kept).strip():
            yield number, line


def _check_count(settings: Settings, labels: list[str]) -> None:
    if len(labels) < 2:
        raise InputError("A MEGA file names at least two taxa, each on a line that starts with #.")
    if stated := settings.get("ntaxa", settings.get("nseqs")):
        value, line = stated
        if declared_count(value, "NTaxa", line) != len(labels):
            raise InputError(f"Line {line} announces {value} taxa, but the file names {len(labels):,}.")


def _form(settings: Settings, run: NumberRun, count: int) -> Outline:
    """Return the triangle that `DataFormat` names, or else that the first row's length shows."""
    first = run.starts[1] if len(run.starts) > 1 else run.count
    shown = "lowerleft" if first == 1 else "upperright" if first == count - 1 else ""
    name, line = settings.get("dataformat", (shown, 0))
    if name not in OUTLINES:
        where = f"on line {line}" if line else "in a !Format command"
        raise InputError(f"Name the triangle {where}, with DataFormat=LowerLeft or DataFormat=UpperRight.")
    return OUTLINES[name]

"""mothur's shared file: an OTU definition, a sample, the number of OTUs, then the sample's counts."""

import re
from dataclasses import replace
from itertools import islice

from proximap.errors import InputError, quoted
from proximap_service.formats.named.biom import compared_as_counts
from proximap_service.formats.options import FileOptions
from proximap_service.formats.result import FileData
from proximap_service.formats.sources.cells import is_whole
from proximap_service.formats.sources.source import Source
from proximap_service.formats.tables import read_table

OTU_COUNT = r"\bnum[ _]?(?:Otus|ASVs|Phylos)\b"
SIGNATURE = re.compile(
    rf"^(?=.{{0,99}}\blabel\b)(?=.*\bGroup\b)(?=.*{OTU_COUNT})", re.IGNORECASE | re.MULTILINE
)
HEADLESS = re.compile(r"\A[^\t\n]++\t[^\t\n]++\t\d++\t\d")
SAMPLE_ROWS = 5


def read(text: Source, options: FileOptions) -> FileData:
    count = re.findall(OTU_COUNT, next(text.raw_lines())[1], re.IGNORECASE)[0]
    return _read_counts(text, replace(options, header=True), "label", "Group", count)


def read_headless(text: Source, options: FileOptions) -> FileData:
    return _read_counts(text, replace(options, header=False), "1", "2", "3")


def is_headless(text: Source, options: FileOptions) -> bool:
    """Tell whether each first row says how many counts follow, as in rows that `grep` took from a file."""
    if options.header or options.layout or options.distance_column:
        return False
    rows = [line.split("\t") for _, line in islice(text.raw_lines(), SAMPLE_ROWS)]
    if len(rows) < 2 or not all(
        row[2:3] == [str(len(row) - 3)] and all(map(is_whole, row[3:])) for row in rows
    ):
        return False
    # Whole numbers throughout are a plain table of counts, whose third column may hold any number.
    return not all(is_whole(row[0]) and is_whole(row[1]) for row in rows) and rows[0][0] == rows[1][0]


def _read_counts(text: Source, options: FileOptions, definition: str, sample: str, count: str) -> FileData:
    """Read the samples' counts. The last three arguments name the columns that hold no counts."""
    if options.objects_in == "columns":
        raise InputError("A mothur shared file has its samples in rows. Leave `objects_in` out.")
    settled = replace(
        options,
        input="points",
        row_labels=False,
        label_column=options.label_column or sample,
        group_column=options.group_column or definition,
        ignore_columns=(definition, sample, count, *options.ignore_columns),
    )
    found = read_table(text, settled)
    if not options.group_column:
        _check_one_definition(found)
        found = replace(found, data=replace(found.data, groups=None)).with_roles({"group": "ignored"})
    return compared_as_counts(found, has_samples_as_objects=True)


def _check_one_definition(found: FileData) -> None:
    definitions = found.data.groups or []
    other = next((row for row, each in enumerate(definitions) if each != definitions[0]), None)
    if other is not None and found.place_of:
        raise InputError(
            f"The counts for a second `label`, {quoted(definitions[other])}, start at "
            f"{found.place_of(other, 0)}. Keep the rows of one."
        )

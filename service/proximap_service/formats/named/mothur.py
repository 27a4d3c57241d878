"""mothur's shared file: an OTU definition, a sample, the number of OTUs, then the sample's counts."""

import re
from dataclasses import replace

from proximap.errors import InputError, quoted
from proximap_service.formats.named.biom import compared_as_counts
from proximap_service.formats.named.declared import headed_sheet
from proximap_service.formats.options import FileOptions
from proximap_service.formats.result import FileData
from proximap_service.formats.tables.point_roles import PointRoles
from proximap_service.formats.tables.points import read_points
from proximap_service.formats.text.lines import Text

OTU_COUNT = r"\bnum[ _]?(?:Otus|ASVs|Phylos)\b"
SIGNATURE = re.compile(
    rf"^(?=.{{0,99}}\blabel\b)(?=.*\bGroup\b)(?=.*{OTU_COUNT})", re.IGNORECASE | re.MULTILINE
)


def read(text: Text, options: FileOptions) -> FileData:
    if options.objects_in == "columns":
        raise InputError("A mothur shared file has its samples in rows. Leave `objects_in` out.")
    count = re.findall(OTU_COUNT, next(text.raw_lines())[1], re.IGNORECASE)[0]
    sheet = headed_sheet(
        text,
        options,
        input="points",
        row_labels=False,
        label_column=options.label_column or "Group",
        group_column=options.group_column or "label",
        ignore_columns=("label", "Group", count, *options.ignore_columns),
    )
    found = read_points(PointRoles(sheet), text.budget)
    if not options.group_column:
        _check_one_definition(found)
        data = replace(found.data, groups=None)
        found = replace(found, data=data, ignored_columns=["label", *found.ignored_columns])
    return compared_as_counts(found, options)


def _check_one_definition(found: FileData) -> None:
    definitions = found.data.groups or []
    other = next((row for row, each in enumerate(definitions) if each != definitions[0]), None)
    if other is not None and found.place_of:
        raise InputError(
            f"The counts for a second `label`, {quoted(definitions[other])}, start at "
            f"{found.place_of(other, 0)}. Keep the rows of one."
        )

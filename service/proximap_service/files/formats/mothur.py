"""mothur's shared file: an OTU definition, a sample, the number of OTUs, then the sample's counts."""

import re
from dataclasses import replace

from proximap.errors import InputError, quoted
from proximap_service.files.formats.biom import compared_as_counts
from proximap_service.files.formats.declared import GAP, headed_sheet
from proximap_service.files.options import FileOptions
from proximap_service.files.result import FileData
from proximap_service.files.tables.point_roles import PointRoles
from proximap_service.files.tables.points import read_points
from proximap_service.files.text.lines import Text

SIGNATURE = re.compile(rf'^"?label{GAP}Group{GAP}num(?:Otus|ASVs|Phylos)\b', re.IGNORECASE | re.MULTILINE)


def read(text: Text, options: FileOptions) -> FileData:
    settled = {"label_column": "2", "group_column": "1", "ignore_columns": ("3", *options.ignore_columns)}
    sheet = headed_sheet(text, options, input="points", objects_in="rows", row_labels=False, **settled)
    if options.objects_in == "columns":
        raise InputError("A mothur shared file has its samples in rows. Leave `objects_in` out.")
    found = read_points(PointRoles(sheet), text.budget)
    definitions = found.data.groups or []
    other = next((row for row, each in enumerate(definitions) if each != definitions[0]), None)
    if other is not None and found.place_of:
        raise InputError(
            f"The counts for a second `label`, {quoted(definitions[other])}, start at "
            f"{found.place_of(other, 0)}. Keep the rows of one."
        )
    ignored = [sheet.head[0].cells[0], *found.ignored_columns]
    return compared_as_counts(
        replace(found, data=replace(found.data, groups=None), ignored_columns=ignored), options
    )

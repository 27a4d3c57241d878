"""PLINK's tables. A sample is named by a family (FID) and an individual (IID), and neither is ever data."""

import re
from collections.abc import Sequence
from dataclasses import replace

from proximap.errors import InputError
from proximap_service.formats.named.declared import GAP, headed_columns, headed_sheet
from proximap_service.formats.options import FileOptions
from proximap_service.formats.result import FileData
from proximap_service.formats.sources.lines import Text
from proximap_service.formats.tables.pairs import LABEL_JOINT, collect_pairs
from proximap_service.formats.tables.point_roles import PointRoles
from proximap_service.formats.tables.points import read_points

PAIRS = re.compile(
    rf'^"?(?:#?FID1?{GAP}|#|(?=IID1))I?ID1{GAP}(?:SID1{GAP})?(?:FID2{GAP})?I?ID2\b', re.MULTILINE
)
SAMPLES = re.compile(rf'^"?(?:#?FID{GAP}|#)IID\b', re.MULTILINE)
# In order of preference, each with its value for a sample and its duplicate.
SIMILARITIES = {"DST": 1, "KINSHIP": 0.5, "PI_HAT": 1}
NOT_FEATURES = ("SID", "SOL", "PAT", "MAT", "SEX", "PHENOTYPE")


def read_pairs(text: Text, options: FileOptions) -> FileData:
    """A .genome or .kin0 file."""
    columns = headed_columns(text, options)
    names = [name.lstrip("#").upper() for name in columns.names]
    ends = [
        [names.index(name) for name in (f"FID{end}", "FID", f"IID{end}", f"ID{end}") if name in names]
        for end in "12"
    ]
    known = [names.index(name) for name in SIMILARITIES if name in names]
    column = next((column for column in known if column not in columns.ignored), None)
    if options.distance_column is not None:
        column = columns.find(options.distance_column, "distance_column")
    if column is None or not all(ends) or column in ends[0] + ends[1]:
        raise InputError(
            f"This PLINK file needs a column {' or '.join(SIMILARITIES)}, or another `distance_column`.",
            field="distance_column",
        )
    found = collect_pairs(columns, ends, column, text.budget)
    samples = [label.rpartition(LABEL_JOINT) for label in found.data.labels or []]
    labels = _labels([sample[0] for sample in samples], [sample[2] for sample in samples])
    most = SIMILARITIES.get(names[column])
    implied = {"similarity": "complement", "similarity_max": most} if most else found.implied
    return replace(found, data=replace(found.data, labels=labels), implied=implied)


def read_samples(text: Text, options: FileOptions) -> FileData:
    """A .raw, .eigenvec or .mds file: a row of features for each sample."""
    if options.objects_in == "columns":
        raise InputError("A PLINK table has its samples in rows. Leave `objects_in` out.")
    header = re.split(GAP, next(text.raw_lines())[1].lstrip('"'))[:7]
    has_families = header[0].endswith("FID")
    chosen = (options.label_column, options.group_column)
    family = ["1"] * has_families
    ignored = [name for name in header if name in NOT_FEATURES and name not in chosen]
    sheet = headed_sheet(
        text,
        options,
        input="points",
        label_column=options.label_column or str(1 + has_families),
        group_column=options.group_column or next(iter(family), None),
        ignore_columns=(*ignored, *options.ignore_columns, *family),
    )
    found = read_points(PointRoles(sheet), text.budget)
    families, individuals = found.data.groups, found.data.labels
    if any(chosen) or not families or not individuals:
        return found
    groups = families if 1 < len(set(families)) < len(families) else None
    return replace(found, data=replace(found.data, labels=_labels(families, individuals), groups=groups))


def _labels(families: Sequence[str], individuals: Sequence[str]) -> list[str]:
    """An individual's id need only be unique within the family."""
    if len(set(individuals)) == len(individuals):
        return list(individuals)
    return [f"{family}_{individual}" for family, individual in zip(families, individuals, strict=True)]

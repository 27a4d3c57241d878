"""PLINK's tables. A sample is named by a family (FID) and an individual (IID), and neither is ever data."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from proximap.errors import InputError
from proximap_service.formats.named.declared import GAP, open_columns, read_known_pairs
from proximap_service.formats.options import FileOptions
from proximap_service.formats.read.pairs import LABEL_JOINT
from proximap_service.formats.result import FileData
from proximap_service.formats.sources.source import Source
from proximap_service.formats.tables import read_table

PAIRS = re.compile(
    rf'^"?(?:#?FID1?{GAP}|#|(?=IID1))I?ID1{GAP}(?:SID1{GAP})?(?:FID2{GAP})?I?ID2\b', re.MULTILINE
)
SAMPLES = re.compile(rf'^"?(?:#?FID{GAP}|#)IID\b', re.MULTILINE)
EIGENVECTORS = re.compile(r"\A(?:(\S++)[ \t]\1|0[ \t]\S++)(?:[ \t]-?(?:0\.\d++|\d[.\d]*+e-\d++)){2,}+\n")
# In order of preference, each with its value for a sample and its duplicate.
SIMILARITIES = {"DST": 1, "KINSHIP": 0.5, "PI_HAT": 1}
NOT_FEATURES = ("SID", "SOL", "PAT", "MAT", "SEX", "PHENOTYPE")


def read_pairs(text: Source, options: FileOptions) -> FileData:
    """Read a .genome or .kin0 file."""
    columns, table = open_columns(text, options)
    names = [name.lstrip("#").upper() for name in columns.frame.names]
    ends = [
        [names.index(name) for name in (f"FID{end}", "FID", f"IID{end}", f"ID{end}") if name in names]
        for end in "12"
    ]
    known = [names.index(name) for name in SIMILARITIES if name in names]
    column = next((column for column in known if column not in columns.ignored), None)
    if options.distance_column is not None:
        column = columns.frame.find(options.distance_column, "distance_column")
    if column is None or not all(ends) or column in ends[0] + ends[1]:
        raise InputError(
            f"This PLINK file needs a column {' or '.join(SIMILARITIES)}, or another `distance_column`.",
            field="distance_column",
        )
    found = read_known_pairs(columns, table, ends, column)
    samples = [label.rpartition(LABEL_JOINT) for label in found.data.labels or []]
    labels = _labels([sample[0] for sample in samples], [sample[2] for sample in samples])
    most = SIMILARITIES.get(names[column])
    implied = {"similarity": "complement", "similarity_max": most} if most else found.implied
    return replace(found, data=replace(found.data, labels=labels), implied=implied)


def read_samples(text: Source, options: FileOptions) -> FileData:
    """Read a .raw, .eigenvec or .mds file: a row of features for each sample."""
    if options.objects_in == "columns":
        raise InputError("A PLINK table has its samples in rows. Leave `objects_in` out.")
    header = re.split(GAP, next(text.raw_lines())[1].lstrip('"'))[:7]
    has_families = header[0].endswith("FID")
    chosen = (options.label_column, options.group_column)
    family = ["1"] * has_families
    ignored = [name for name in header if name in NOT_FEATURES and name not in chosen]
    settled = replace(
        options,
        header=True,
        input="points",
        label_column=options.label_column or str(1 + has_families),
        group_column=options.group_column or next(iter(family), None),
        ignore_columns=(*ignored, *options.ignore_columns, *family),
    )
    found = read_table(text, settled)
    return found if any(chosen) else _by_families(found)


def read_eigenvectors(text: Source, options: FileOptions) -> FileData:
    """Read an .eigenvec file of PLINK 1, which has no header."""
    settled = replace(
        options, input="points", header=False, label_column="2", group_column="1", row_labels=False
    )
    return _by_families(read_table(text, settled))


def are_eigenvectors(text: Source, options: FileOptions) -> bool:
    """Tell whether the first rows look like a headless .eigenvec file of PLINK.

    Each must have a different sample, which rules out a pair list that starts in the same way.
    """
    rows = [line.split() for _, line in islice(text.raw_lines(), 10)]
    are_alike = all(len(row) == len(rows[0]) and row[0] in (row[1], "0") for row in rows)
    return (
        are_alike
        and len({row[1] for row in rows}) == len(rows) > 2
        and not any(row[1].isdigit() and row[0] == "0" for row in rows)
    )


def _by_families(found: FileData) -> FileData:
    """Use the family ids as groups, unless all are equal or all differ, and in labels that would repeat."""
    families, individuals = found.data.groups, found.data.labels
    if not families or not individuals:
        return found
    groups = families if 1 < len(set(families)) < len(families) else None
    return replace(found, data=replace(found.data, labels=_labels(families, individuals), groups=groups))


def _labels(families: Sequence[str], individuals: Sequence[str]) -> list[str]:
    """Return the individuals' ids, with their families' if they are unique only within those."""
    if len(set(individuals)) == len(individuals):
        return list(individuals)
    return [f"{family}_{individual}" for family, individual in zip(families, individuals, strict=True)]

"""A BIOM table as `biom convert --to-tsv` writes it: a row for each taxon, and a column for each sample."""

import re
from dataclasses import replace
from itertools import islice

import numpy as np

from proximap.pairs.preprocessing import are_counts
from proximap_service.formats.options import FileOptions
from proximap_service.formats.result import FileData
from proximap_service.formats.sources.cells import LINEAGE, is_number
from proximap_service.formats.sources.source import Source
from proximap_service.formats.tables import read_table

CORNER = r'"?#OTU[ _]?ID"?|# Constructed from biom file\n[^\t,;\n]*+'
# If the first column and the first row have one name, these are distances between taxa.
SIGNATURE = re.compile(
    rf"^(?:{CORNER})(?=[\t,;])(?!.([^\t,;\n]++).*\n\1[\t,;])", re.IGNORECASE | re.MULTILINE
)
LATER_CORNER = re.compile(r'[\t,;]"?#OTU[ _]?ID', re.IGNORECASE)


def read(text: Source, options: FileOptions) -> FileData:
    objects_in = options.objects_in or ("rows" if options.label_column or options.group_column else "columns")
    has_moved = any(LATER_CORNER.search(line) for _, line in islice(text.raw_lines(), 2))
    row_labels = None if has_moved else True
    settled = replace(options, input="points", header=True, objects_in=objects_in, row_labels=row_labels)
    found = read_table(text, settled)
    if objects_in == "columns" and found.features and (lineages := _lineages(text)):
        taxonomy = [lineages.get(name, "") for name in found.features]
        found = replace(found, data=replace(found.data, taxonomy=taxonomy))
    return compared_as_counts(found, options.objects_in != "rows")


def _lineages(text: Source) -> dict[str, str]:
    """Return each taxon's last cell, if the header calls that column the taxonomy."""
    if not any(LINEAGE.fullmatch(line.rpartition("\t")[2]) for _, line in islice(text.raw_lines(), 2)):
        return {}
    ends = ((line.partition("\t")[0], line.rpartition("\t")[2]) for _, line in text.raw_lines())
    return {name.strip('"'): last.strip('"') for name, last in ends if not is_number(last)}


def compared_as_counts(found: FileData, has_samples_as_objects: bool) -> FileData:
    """Give a table of counts its usual options: Bray-Curtis, and reads drawn down to one depth.

    The sums of taxa are no depths, and neither are those of proportions or of presences.
    """
    points = np.asarray(found.data.points)
    are_reads = has_samples_as_objects and are_counts(points) and points.max(initial=0) > 1
    implied = {"metric": "braycurtis"} | ({"preprocess": ("rarefy",)} if are_reads else {})
    return replace(found, is_counts=True, implied=implied)

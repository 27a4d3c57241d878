"""QIIME 2's artifacts (.qza): an archive with a type in `metadata.yaml`, and the table under `data/`."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import BinaryIO, cast

from proximap.errors import quoted
from proximap_service.formats.binary.biom import is_json_biom, read_hdf5_biom, read_json_biom
from proximap_service.formats.budget import Budget
from proximap_service.formats.errors import UnreadableError, UnsupportedError
from proximap_service.formats.options import FileOptions
from proximap_service.formats.result import FileData
from proximap_service.formats.sources.archives import ARTIFACT_METADATA, opened_archive
from proximap_service.formats.sources.lines import Text
from proximap_service.formats.streams import copy_of
from proximap_service.formats.tables import read_table

TYPE = re.compile(r"""^type:\s*["']?([^"'\r\n]+)""", re.MULTILINE)
METADATA_BYTES = 1 << 16
# The types of artifact that can stand for each field, and their files.
TABLES = {"FeatureTable": "feature-table.biom", "DistanceMatrix": "distance-matrix.tsv"}
ARTIFACTS = {
    "compare_to": {"DistanceMatrix": TABLES["DistanceMatrix"]},
    "tree": {"Phylogeny[Rooted]": "tree.nwk"},
    "taxonomy": {"FeatureData[Taxonomy]": "taxonomy.tsv"},
}


def unpack_artifact(file: BinaryIO, wanted: Mapping[str, str], budget: Budget) -> tuple[str, BinaryIO]:
    """Return which of the `wanted` types an artifact has, and a copy of that type's file to close."""
    with opened_archive(file, "QIIME 2 artifact") as archive:
        metadata = next(filter(ARTIFACT_METADATA.fullmatch, archive.namelist()))
        with archive.open(metadata) as stream:
            declared = TYPE.search(stream.read(METADATA_BYTES).decode())
        if declared is None:
            raise UnreadableError("The QIIME 2 artifact is damaged: its metadata.yaml names no type.")
        if not (kind := next(filter(declared[1].startswith, wanted), None)):
            raise UnsupportedError(
                f"This QIIME 2 file holds {quoted(declared[1])}. Send a {' or a '.join(wanted)}."
            )
        if (path := f"{metadata.removesuffix('metadata.yaml')}data/{wanted[kind]}") not in archive.namelist():
            raise UnreadableError(f"The QIIME 2 artifact is damaged: it has no data/{wanted[kind]}.")
        budget.check(archive.getinfo(path).file_size)
        with archive.open(path) as stream:
            return kind, copy_of(cast(BinaryIO, stream), budget.limits, budget.spool_dir)


def read_artifact(file: BinaryIO, options: FileOptions, budget: Budget, _charset: str | None) -> FileData:
    """Read the feature table or the distance matrix inside an artifact."""
    options.refuse_all_but(("input", "objects_in"), "a QIIME 2 artifact")
    kind, table = unpack_artifact(file, TABLES, budget)
    with table:
        if kind == "FeatureTable":
            found = (read_json_biom if is_json_biom(table) else read_hdf5_biom)(table, options, budget, None)
        else:
            layout = "matrix" if options.input == "distances" else None
            settled = replace(options, layout=layout, header=True, row_labels=True)  # type: ignore[arg-type]
            found = read_table(
                Text(table, "utf-8", budget), replace(settled, delimiter="tab", decimal="point")
            )
    return replace(found, format="qza")

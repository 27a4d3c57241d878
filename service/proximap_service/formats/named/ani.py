"""Average nucleotide identity in percent, for pairs of genomes, as skani and FastANI list it."""

import re
from dataclasses import replace

from proximap.errors import InputError
from proximap_service.formats.detect.columns import Columns
from proximap_service.formats.named.declared import GAP, open_columns, read_known_pairs
from proximap_service.formats.options import FileOptions
from proximap_service.formats.result import FileData
from proximap_service.formats.sources.source import Source
from proximap_service.formats.sources.table import Table

SKANI = re.compile(rf'^"?Ref[_ ]file{GAP}Query[_ ]file{GAP}A[AN]I\b', re.IGNORECASE | re.MULTILINE)
# No header: two files, an identity of 70 or more, the fragments that matched, and all fragments.
FILE = r"[\d.]*+[^\t,;\n]++"
FASTANI_CELLS = (FILE, FILE, r'"?(?:[7-9]\d(?:\.\d+)?|100(?:\.0+)?)"?', r'"?\d+"?', r'"?\d+"?')
FASTANI = re.compile(r"\A(?:{}\n){{2,}}+.*\Z".format(r"[\t,;]".join(FASTANI_CELLS)))
# The identity of A to B is estimated apart from that of B to A, and differs a little.
IMPLIED = {"similarity": "complement", "similarity_max": 100, "symmetrize": True}
IDENTITY, NAMES = 2, 5  # The 0-based column of the identity, and that of the first sequence's name.


def read_skani(text: Source, options: FileOptions) -> FileData:
    """Read skani's pairs of files, or of sequences if a file has several."""
    columns, table = open_columns(text, options)
    if len(columns.frame.names) <= IDENTITY:
        raise InputError(f"Line {columns.rows[0].number} should have two files and their ANI.")
    # With -i each sequence of a file is an object, so one file goes with several names.
    sequences = {
        (row.cells[end], row.cells[NAMES + end])
        for row in columns.rows
        if row.width > NAMES + 1
        for end in (0, 1)
    }
    first = NAMES if len(dict(sequences)) < len(sequences) and len(columns.frame.names) > NAMES + 1 else 0
    return _read(columns, table, [[first], [first + 1]], options)


def read_fastani(text: Source, options: FileOptions) -> FileData:
    return _read(
        *open_columns(text, replace(options, decimal="point"), has_header=False), [[0], [1]], options
    )


def _read(columns: Columns, table: Table, ends: list[list[int]], options: FileOptions) -> FileData:
    named = options.distance_column
    column = IDENTITY if named is None else columns.frame.find(named, "distance_column")
    found = read_known_pairs(columns, table, ends, column)
    is_percent = column == IDENTITY or columns.frame.names[column].startswith(
        ("Align_fraction", "ANI", "AAI")
    )
    return replace(found, implied=IMPLIED) if is_percent else found

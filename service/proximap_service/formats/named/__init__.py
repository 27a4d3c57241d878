"""Formats that announce themselves. Each is read by its own rules, and has a row in `FORMATS`."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from proximap_service.formats.named import (
    ani,
    biom,
    emboss,
    markdown,
    matrix_market,
    mega,
    mothur,
    nexus,
    plink,
    tsplib,
)
from proximap_service.formats.options import FileOptions
from proximap_service.formats.result import FileData
from proximap_service.formats.sources.source import Source

OPENING_CHARACTERS = 8192

TEXT = ("encoding", "skip_lines")
TABLE = (*TEXT, "header", "delimiter", "decimal", "ignore_columns")
PAIRS = (*TABLE, "layout", "distance_column")
FEATURES = (
    *TABLE,
    "input",
    "objects_in",
    "row_labels",
    "label_column",
    "group_column",
    "keep_columns",
    "keep_totals",
    "long",
)


@dataclass(frozen=True)
class Format:
    """A text format that announces itself, and its reader.

    `signature` is searched for in the file's first lines, stripped and without the blank ones. `read` gets
    the text from the line where it matched. Any option that is not in `options` is refused. `confirms` looks
    closer, where other files may have the signature too.
    """

    name: str
    signature: re.Pattern[str]
    read: Callable[[Source, FileOptions], FileData]
    options: tuple[str, ...]
    confirms: Callable[[Source, FileOptions], bool] = lambda text, options: True


FORMATS = (
    Format("mega", mega.SIGNATURE, mega.read, (*TEXT, "decimal")),
    Format("nexus", nexus.SIGNATURE, nexus.read, TEXT),
    Format("matrix_market", matrix_market.SIGNATURE, matrix_market.read, (*TEXT, "input", "objects_in")),
    Format("tsplib", tsplib.SIGNATURE, tsplib.read, (*TEXT, "input")),
    Format("emboss", emboss.SIGNATURE, emboss.read, TEXT),
    Format("markdown", markdown.SIGNATURE, markdown.read, (*PAIRS, *FEATURES)),
    Format("mothur_shared", mothur.SIGNATURE, mothur.read, FEATURES),
    Format("mothur_shared", mothur.HEADLESS, mothur.read_headless, FEATURES, mothur.is_headless),
    Format("biom", biom.SIGNATURE, biom.read, FEATURES),
    Format("plink_pairs", plink.PAIRS, plink.read_pairs, PAIRS),
    Format("plink_samples", plink.SAMPLES, plink.read_samples, FEATURES),
    Format(
        "plink_samples",
        plink.EIGENVECTORS,
        plink.read_eigenvectors,
        (*TEXT, "input", "ignore_columns"),
        plink.are_eigenvectors,
    ),
    Format("skani", ani.SKANI, ani.read_skani, PAIRS),
    Format("fastani", ani.FASTANI, ani.read_fastani, PAIRS),
)


def read_announced(text: Source, options: FileOptions) -> FileData | None:
    """Read a file in one of the formats. Return None for any other."""
    lines = list(text.raw_lines(OPENING_CHARACTERS))
    opening = "\n".join(line for _, line in lines)
    for known in FORMATS:
        if (match := known.signature.search(opening)) and known.confirms(text, options):
            options.refuse_all_but(known.options, f"a file in the {known.name} format")
            first = lines[opening.count("\n", 0, match.start())][0]
            return replace(known.read(text.from_line(first), options), format=known.name)
    return None

"""A file that holds one table, as a source: text, a workbook's sheet, Parquet or Arrow."""

from typing import BinaryIO

from proximap_service.formats.budget import Budget
from proximap_service.formats.encodings import check_encoding, detect_encoding
from proximap_service.formats.options import FileOptions
from proximap_service.formats.sources.archives import archive_kind
from proximap_service.formats.sources.arrow import ARROW, PARQUET, open_arrow, open_parquet
from proximap_service.formats.sources.grid import Sheet, Stored
from proximap_service.formats.sources.lines import Text
from proximap_service.formats.sources.source import Source
from proximap_service.formats.sources.workbook import open_workbook
from proximap_service.formats.streams import peek
from proximap_service.formats.unsupported import refuse_known_format

SIGNATURE_BYTES = 16


def open_table(file: BinaryIO, options: FileOptions, budget: Budget, charset: str | None) -> Source:
    """Open a file by its first bytes. `charset` is the encoding that the file's sender declared."""
    start = peek(file, SIGNATURE_BYTES)
    if archive_kind(file) == "xlsx":
        return Sheet(open_workbook(file, options, budget), options, budget)
    if start.startswith(PARQUET):
        return Stored("parquet", open_parquet(file, options, budget), options, budget)
    if start.startswith(ARROW):
        return Stored("arrow", open_arrow(file, options, budget), options, budget)
    refuse_known_format(file)
    options.refuse(("sheet",), "a text file")
    if charset and not options.encoding:
        check_encoding(charset, "charset")
    return Text(file, options.encoding or charset or detect_encoding(file), budget, options.skip_lines or 0)

"""Which encoding a text file is in."""

import re
from itertools import chain
from typing import BinaryIO

from proximap.errors import InputError, quoted
from proximap_service.formats.errors import UnreadableError

# The set that misread the fewest files in `python -m benchmarks.encodings`.
UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
CANDIDATES = (*UNICODE, "cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp932", "gb18030")
BETWEEN_NAMES = re.compile(rb"[,;\t\r\n]|[ |]++[-\d.]++")
SAMPLE_BYTES = 1 << 14


def check_encoding(name: str, option: str) -> None:
    try:
        "a,1".encode(name).decode(name, "ignore")
    except (LookupError, ValueError):
        raise InputError(
            f"Unknown `{option}` {quoted(name)}. Use a name such as utf-8 or cp1252.", field="encoding"
        ) from None


def detect_encoding(file: BinaryIO, candidates: tuple[str, ...] = CANDIDATES) -> str:
    """Return the likeliest of the candidates, judged by the first names that are not ASCII."""
    import chardet  # Slow to import, and NumPy files do without it.

    file.seek(0)
    head = file.read(SAMPLE_BYTES)
    # The first accented label may be a million lines down.
    blocks = chain([head], iter(lambda: file.read(SAMPLE_BYTES), b""))
    sample = next((block + file.read(64) for block in blocks if not block.isascii()), head)
    if not sample.isascii() and b"\0" not in sample:  # UTF-16 cannot be cut at single bytes.
        # The detector knows languages, and a table's numbers would drown its few names.
        names = (name for name in BETWEEN_NAMES.split(sample) if not name.isascii())
        sample = b" ".join(dict.fromkeys(names))
    encoding = chardet.detect(sample, include_encodings=candidates)["encoding"]
    if encoding is None:
        raise UnreadableError("The file is neither text, .npy nor .npz. If it is text, name its `encoding`.")
    return encoding.lower()

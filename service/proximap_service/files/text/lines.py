"""A file as numbered lines of text, read a block at a time."""

import io
import re
from collections.abc import Iterator
from itertools import chain, repeat
from typing import IO, BinaryIO, NamedTuple

from proximap.errors import InputError, LimitError
from proximap_service.files.errors import UnreadableError
from proximap_service.files.limits import Budget
from proximap_service.files.options import FileOptions

# Given more code pages to choose from, every detector that was tried misread short Western names.
ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
SAMPLE_BYTES = 1 << 14
BLOCK_CHARACTERS = 1 << 17  # About a millisecond of work, so that other threads get their turn.
LINE_CHARACTERS = 1 << 23
LINE_CELLS = 500_000
SKIPPED_LINES = 2_000_000  # More than the empty rows of a whole spreadsheet.
CELL_LINES = 100

EMPTY = ' \t,;|"\xa0\x1a'
OPEN_QUOTE = re.compile(r'(?:^|[,;\t| ])"(?:[^"]|"")*+$')
# "#SampleID,a,b" is a header and "#1,0,5" a row, but a comment has a space or no cells.
COMMENT = re.compile(r"```|#(?:#|[^,;\t| ]*+$|\s(?!.*[,;\t|][\d.]++$))")


class Block(NamedTuple):
    """Lines that hold something, and their numbers from 1."""

    numbers: list[int]
    lines: list[str]


class Text:
    """A text file that can be gone through more than once."""

    def __init__(self, file: BinaryIO, options: FileOptions, budget: Budget):
        self.size = file.seek(0, io.SEEK_END)
        self._file, self._budget = file, budget
        self._skip = options.skip_lines or 0
        self._encoding = options.encoding or _encoding_of(file)

    def blocks(self, first: int = 1) -> Iterator[Block]:
        """From line `first` on, without empty lines and comments."""
        first = max(first, self._skip + 1)
        self._file.seek(0)
        stream = io.TextIOWrapper(_Borrowed(self._file), self._encoding)
        read = kept = 0
        try:
            while text := stream.read(BLOCK_CHARACTERS):
                self._budget.take(0)
                text += stream.readline(LINE_CHARACTERS)
                lines = _lines_of(text if read else text.removeprefix("\ufeff"))
                _check_size(lines[-1], read + len(lines))
                block = Block(list(range(read + 1, read + len(lines) + 1)), lines)
                if read + 1 < first or not _all_plain(text, lines):
                    block, count = _sifted(lines, read, first, stream)
                    read += count
                else:
                    read += len(lines)
                kept += len(block.lines)
                if read - 2 * kept > SKIPPED_LINES:
                    raise LimitError(f"The file has more than {SKIPPED_LINES:,} empty lines and comments.")
                if block.lines:
                    yield block
        except UnicodeError:
            raise UnreadableError(
                f"The text after line {read} is not valid {self._encoding}. Save the file as UTF-8, "
                "or name its `encoding`."
            ) from None


class _Borrowed(io.BytesIO):
    """A TextIOWrapper closes its file when it is dropped; this one is the caller's."""

    def __init__(self, file: BinaryIO):
        self._file = file

    def read1(self, size: int | None = -1) -> bytes:
        return self._file.read(BLOCK_CHARACTERS)


def _encoding_of(file: BinaryIO) -> str:
    import chardet  # Slow to import, and NumPy files do without it.

    file.seek(0)
    head = file.read(SAMPLE_BYTES)
    # The first accented label may be a million lines down.
    blocks = chain([head], iter(lambda: file.read(SAMPLE_BYTES), b""))
    sample = next((block + file.read(64) for block in blocks if not block.isascii()), head)
    encoding = chardet.detect(sample, include_encodings=ENCODINGS)["encoding"]
    if encoding is None:
        raise UnreadableError("The file is neither text, .npy nor .npz. If it is text, name its `encoding`.")
    return encoding


def _lines_of(text: str) -> list[str]:
    if "\n" in text[:1000]:
        return text.removesuffix("\n").split("\n")
    lines, start = [], 0
    while start < len(text):  # For long lines, `find` is ten times as quick as `split`.
        end = text.find("\n", start) % (len(text) + 1)
        lines.append(text[start:end])
        start = end + 1
    return lines or [""]


def _check_size(line: str, number: int) -> None:
    if len(line) >= LINE_CHARACTERS:
        raise LimitError(f"Line {number} is longer than the limit of {LINE_CHARACTERS:,} characters.")
    if len(line) > LINE_CELLS and max(map(line.count, ",;\t| ")) > LINE_CELLS:
        raise LimitError(f"Line {number} has more cells than the limit of {LINE_CELLS:,}.")


def _all_plain(text: str, lines: list[str]) -> bool:
    if "#" in text or "`" in text or not all(map(str.lstrip, lines, repeat(EMPTY))):
        return False
    return '"' not in text or not any(count & 1 for count in set(map(str.count, lines, repeat('"'))))


def _sifted(lines: list[str], read: int, first: int, stream: IO[str]) -> tuple[Block, int]:
    """The lines that count, each joined with those its quoted cell runs on to, and how many were used."""
    block, number, rest = Block([], []), read, iter(lines)
    for line in rest:
        number += 1
        if number < first or not line.lstrip(EMPTY) or COMMENT.match(line):
            continue
        block.numbers.append(number)
        is_open = line.count('"') & 1 and OPEN_QUOTE.search(line) is not None
        while is_open:
            following = next(rest, None)
            if following is None:
                following = stream.readline(LINE_CHARACTERS) or None
            if following is None or number - block.numbers[-1] == CELL_LINES:
                raise InputError(f"A quotation mark on line {block.numbers[-1]} is never closed.")
            line += "\n" + following.removesuffix("\n")
            _check_size(line, block.numbers[-1])
            number += 1
            is_open = following.count('"') % 2 == 0
        block.lines.append(line)
    return block, number - read

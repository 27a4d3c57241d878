"""A file as numbered lines of text, read a block at a time."""

import io
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from itertools import count
from typing import IO, BinaryIO

from proximap.errors import InputError, LimitError
from proximap_service.formats.budget import Budget
from proximap_service.formats.errors import UnreadableError
from proximap_service.formats.sources.block import EMPTY, Block, are_plain, lines_of
from proximap_service.formats.sources.source import Source

BLOCK_CHARACTERS = 1 << 17
SHORT_LINES_FACTOR = 8  # Blocks of short lines are larger, as pyarrow has a fixed cost for each.
LINE_CHARACTERS = 1 << 23
LINE_CELLS = 500_000
SKIPPED_LINES = 2_000_000  # More than the empty rows of a whole spreadsheet.
CELL_LINES = 100

OPEN_QUOTE = re.compile(r'(?:^|[,;\t| ])"(?:[^"]|"")*+$')
# "#SampleID,a,b" is a header and "#1,0,5" a row, but a comment has a space or no cells.
COMMENT = re.compile(r"```|#(?:#|\s|[^,;\t| ]*+$)")
# "# 1,0,5" may be either, which only the other rows can tell.
MAY_BE_ROW = re.compile(r'# ?\d++[,;\t|]*+$|#.*?[,;\t|] *+"?[-+−.]?\d')
QUOTES_DOUBLED = re.compile(r'(?:(?<![^,;\t| ])"(?:[^"]|"")*+"(?![^,;\t| ])|[^"])*+')
QUOTES_ESCAPED = re.compile(r'(?:"(?:\\"|[^"])*+"|[^"])*+')


Edit = Callable[[int, str], str | None]  # From a line's number and text to its new text; None drops it.


class Text(Source):
    """A text file as numbered lines.

    Until the delimiter is known, a line counts as a comment only if it cannot be a row.
    """

    def __init__(self, file: BinaryIO, encoding: str, budget: Budget, skip_lines: int = 0):
        super().__init__(file.seek(0, io.SEEK_END), budget, skip_lines)
        self.encoding, self._file = encoding, file
        self._is_comment: Callable[[int, str], bool] = lambda _, line: not MAY_BE_ROW.match(line)
        self._edits: tuple[Edit, ...] = ()
        self._plain: set[tuple[int, int]] = (
            set()
        )  # The place and size of each block that needs no closer look.

    def with_comments(self, is_comment: Callable[[int, str], bool]) -> "Text":
        """Return a copy that asks `is_comment(number, line)` about each line that starts like a comment."""
        text = copy(self)
        text._is_comment = is_comment
        return text

    def edited(self, edit: Edit) -> "Text":
        """Return the same text with each line changed."""
        text = copy(self)
        text._edits += (edit,)
        return text

    def replaced(self, content: str) -> "Text":
        """Return a `Text` of other content, whose lines are numbered as this one's are."""
        text = Text(io.BytesIO(content.encode(errors="replace")), "utf-8", self.budget)
        text.skipped = self.skipped
        return text

    def raw_lines(self, length: int | None = None) -> Iterator[tuple[int, str]]:
        number = kept = 0
        left = self.size if length is None else length
        with self._opened(lambda: number) as stream:
            for number in count(1):
                line = stream.readline(
                    LINE_CHARACTERS if number <= self._skip else min(left, LINE_CHARACTERS)
                )
                if not line:
                    return
                _check_size(line, number)
                if number % 4096 == 0:
                    self.budget.take(0)
                    _check_skipped(number, kept)
                if number <= self._skip:
                    self.pass_over(number, line.rstrip())
                    continue
                left -= len(line)
                if line := line.removeprefix("\ufeff").strip():
                    kept += 1
                    yield number, line

    def blocks(self, first: int = 1) -> Iterator[Block]:
        """Yield the lines from `first` on, without empty lines and comments."""
        for numbers, lines in self._blocks(first):
            for edit in self._edits:
                edited = zip(numbers, map(edit, numbers, lines), strict=True)
                kept = {number: line for number, line in edited if line and line.lstrip(EMPTY)}
                numbers, lines = list(kept), list(kept.values())
            if lines:
                yield Block(numbers, lines)

    def _blocks(self, first: int) -> Iterator[Block]:
        first = max(first, self._skip + 1)
        read, kept, size = 0, 0, BLOCK_CHARACTERS
        with self._opened(lambda: read) as stream:
            while text := stream.read(size):
                self.budget.take(0)
                text += stream.readline(LINE_CHARACTERS)
                lines = lines_of(text if read else text.removeprefix("\ufeff"))
                _check_size(text[text.rfind("\n", 0, -1) + 1 :].removesuffix("\n"), read + len(lines))
                size = BLOCK_CHARACTERS * (SHORT_LINES_FACTOR if len(text) < 300 * len(lines) else 1)
                if '"' in text and "\\" in text:
                    lines = list(map(_with_quotes_doubled, lines))
                block = Block(range(read + 1, read + len(lines) + 1), lines)
                if read < self._skip or not ((read, len(text)) in self._plain or are_plain(text, lines)):
                    block, read = self._lines_with_content(lines, read, first, stream)
                else:
                    self._plain.add((read, len(text)))
                    above, read = first - read - 1, read + len(lines)
                    block = Block(block.numbers[above:], lines[above:]) if above > 0 else block
                kept += len(block.lines)
                _check_skipped(read, kept)
                if block.lines:
                    yield block

    @contextmanager
    def _opened(self, lines_read: Callable[[], int]) -> Iterator[IO[str]]:
        self._file.seek(0)
        try:
            yield io.TextIOWrapper(_Borrowed(self._file), self.encoding)
        except UnicodeError:
            raise UnreadableError(
                f"The text from line {max(1, lines_read())} on is not valid {self.encoding}. Save the file "
                "as UTF-8, or name its `encoding`."
            ) from None

    def _lines_with_content(
        self, lines: Sequence[str], number: int, first: int, stream: IO[str]
    ) -> tuple[Block, int]:
        """Return the lines with content, joined where a cell spans several, and the last one's number."""
        numbers, kept, rest = list[int](), list[str](), iter(lines)
        for line in rest:
            number += 1
            if self._skip < number < first or not line.lstrip(EMPTY):
                continue
            if number <= self._skip or (COMMENT.match(line) and self._is_comment(number, line)):
                self.pass_over(number, line)
                continue
            numbers.append(number)
            is_open = line.count('"') & 1 and OPEN_QUOTE.search(line) is not None
            while is_open:
                following = next(rest, None)
                if following is None:
                    following = stream.readline(LINE_CHARACTERS) or None
                if following is None or number - numbers[-1] == CELL_LINES:
                    raise InputError(f"A quotation mark on line {numbers[-1]} is never closed.")
                line += "\n" + following.removesuffix("\n")
                _check_size(line, numbers[-1])
                number += 1
                is_open = following.count('"') % 2 == 0
            kept.append(line)
        return Block(numbers, kept), number


class _Borrowed(io.BytesIO):
    """A view of the caller's file that keeps it open, since a dropped TextIOWrapper closes its file."""

    def __init__(self, file: BinaryIO):
        self._file = file

    def read1(self, size: int | None = -1) -> bytes:
        return self._file.read(BLOCK_CHARACTERS)


def _check_size(line: str, number: int) -> None:
    if len(line) >= LINE_CHARACTERS:
        raise LimitError(f"Line {number} is longer than the limit of {LINE_CHARACTERS:,} characters.")
    if len(line) > LINE_CELLS and max(map(line.count, ",;\t| ")) > LINE_CELLS:
        raise LimitError(f"Line {number} has more cells than the limit of {LINE_CELLS:,}.")


def _check_skipped(read: int, kept: int) -> None:
    if read - 2 * kept > SKIPPED_LINES:
        raise LimitError(f"The file has more than {SKIPPED_LINES:,} empty lines and comments.")


def _with_quotes_doubled(line: str) -> str:
    """Double the quotation marks that R's `write.table` has escaped with a backslash."""
    is_escaped = '\\"' in line and not QUOTES_DOUBLED.fullmatch(line) and QUOTES_ESCAPED.fullmatch(line)
    return line.replace('\\"', '""') if is_escaped else line

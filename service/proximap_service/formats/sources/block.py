"""Some lines of a file. Short ones are split only on demand, as that takes as long as parsing them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, repeat
from typing import Any, NamedTuple

import numpy as np

from proximap.arrays import Integers

EMPTY = ' \t,;|"\xa0\x1a'  # A line of nothing else is empty.
EMPTY_LINE = re.compile(rf"\n[{EMPTY}]*+\n")
IS_EMPTY_BYTE = np.isin(np.arange(256), list(f"{EMPTY}\n".encode()))


class Block(NamedTuple):
    """Lines that hold something, and their numbers from 1."""

    numbers: Sequence[int]
    lines: Sequence[str]

    def encoded(self) -> bytes:
        return (self.lines if isinstance(self.lines, ShortLines) else ShortLines("\n".join(self.lines))).utf8


class ShortLines(Sequence[str]):
    """The lines of a text. `utf8` is that text with a line break after each."""

    def __init__(self, text: str):
        self._text = text if text.endswith("\n") else f"{text}\n"
        self.utf8 = self._text.encode(errors="surrogatepass")
        self._bytes = np.frombuffer(self.utf8, np.uint8)
        self._length = int(np.count_nonzero(self._bytes == ord("\n")))

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, index: Any) -> Any:
        return self._lines[index]

    def __iter__(self) -> Iterator[str]:
        return iter(self._lines)

    def has_empty_line(self) -> bool:
        starts = self._starts
        for _ in range(3):  # Most lines show something in their first bytes, which is quicker to see.
            starts = starts[IS_EMPTY_BYTE.take(self._bytes.take(starts, mode="clip"))]
            starts += self._bytes.take(starts, mode="clip") != ord("\n")
        return bool(starts.size and EMPTY_LINE.search(f"\n{self._text}"))

    def has_odd_quotes(self) -> bool:
        quotes = np.flatnonzero(self._bytes == ord('"'))
        return bool(len(quotes) & 1 or (np.searchsorted(quotes, self._starts) & 1).any())

    @cached_property
    def _starts(self) -> Integers:
        return np.append(0, np.flatnonzero(self._bytes[:-1] == ord("\n")) + 1)

    @cached_property
    def _lines(self) -> list[str]:
        return self._text.split("\n")[:-1]


def numbered_lines(blocks: Iterable[Block]) -> Iterator[tuple[int, str]]:
    return chain.from_iterable(zip(*block, strict=True) for block in blocks)


def lines_of(text: str) -> Sequence[str]:
    """Split a text into its lines, which is put off if they are short."""
    if "\n" in text[:1000]:
        return ShortLines(text)
    lines, start = [], 0
    while start < len(text):  # For long lines, `find` is ten times as quick as `split`.
        end = text.find("\n", start) % (len(text) + 1)
        lines.append(text[start:end])
        start = end + 1
    return lines or [""]


def are_plain(text: str, lines: Sequence[str]) -> bool:
    """Tell whether there is no comment, no empty line, and no cell that spans lines."""
    if "#" in text or "`" in text:
        return False
    if isinstance(lines, ShortLines):
        return not (lines.has_empty_line() or ('"' in text and lines.has_odd_quotes()))
    is_open = '"' in text and any(line.count('"') & 1 for line in lines)
    return not is_open and all(map(str.lstrip, lines, repeat(EMPTY)))

"""JSON read a window at a time, so that neither the text nor its Python objects are ever whole in memory.

This module only finds where to cut. msgspec decodes names and options, and simdjson lists of numbers.
Nothing recurses, so deep nesting costs nothing to refuse.
"""

import codecs
import json
import re
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO

import msgspec
import numpy as np

from proximap.errors import InputError, LimitError, quoted
from proximap_service.formats.errors import UnreadableError
from proximap_service.formats.streams import peek

WINDOW = 128 * 1024
STRING = rb'"[^"\\]*+(?:\\.[^"\\]*+)*+"'
IN_STRING = re.compile(rb'(?:[^"\\]++|\\.)++', re.DOTALL)
KEY = re.compile(STRING)
# A whole number counts as a name. The end of a window must not cut it short.
NAME = rb"(?:%s|-?\d{1,19}+(?=[\s,\]]))" % STRING
STRINGS = re.compile(rb"%s(?:\s*+,\s*+%s)*+" % (NAME, NAME))
STRINGS_OR_NULLS = re.compile(rb"(?:%s|null)(?:\s*+,\s*+(?:%s|null))*+" % (NAME, NAME))
PLAIN_VALUE = re.compile(rb'%s|[-+.\w]+|\[(?:%s|[^][{}"])*+\]' % (STRING, STRING))
# Python writes these, though JSON does not have them. They are reported as numbers out of range.
NOT_FINITE = re.compile(rb"-?(?:NaN|Infinity)")
BLANKS = re.compile(rb"[ \t\r\n]*")
ESCAPE = re.compile(rb"\\.", re.DOTALL)
# What each byte adds to the depth of nesting.
NESTING = np.array([(byte in b"[{") - (byte in b"]}") for byte in range(256)], np.int8)


class JsonStream:
    def __init__(self, file: BinaryIO, longest_string: int, reserve: Callable[[int], None]):
        encoding = json.detect_encoding(peek(file, 4))
        self._read = (file if encoding == "utf-8" else codecs.EncodedFile(file, "utf-8", encoding)).read
        # An escaped character takes up to twelve bytes.
        self._size = max(WINDOW, 12 * longest_string + 2)
        self._longest_string = longest_string
        self._buffer = b""
        self._at = 0
        self._read_so_far = 0
        self.ended = False
        self.reserve = reserve

    @property
    def offset(self) -> int:
        return self._read_so_far - len(self._buffer) + self._at

    def window(self) -> bytes:
        """Return the text ahead: a full window, or all that is left."""
        self._fill()
        return self._buffer[self._at :]

    def advance(self, count: int) -> None:
        self._at += count

    def squeeze(self) -> bool:
        """Make room in the window by shortening its runs of blanks, if it has any."""
        window = self.window()
        self._buffer, self._at = re.sub(rb"[ \t\r\n]+", b" ", window), 0
        return len(self._buffer) < len(window)

    def next_byte(self) -> bytes:
        """Return the first byte after any blanks without taking it. It is empty at the end."""
        while True:
            self._fill()
            blanks = BLANKS.match(self._buffer, self._at)
            self._at = blanks.end() if blanks else self._at
            if self._at < len(self._buffer) or self.ended:
                return self._buffer[self._at : self._at + 1]

    def take(self, token: bytes) -> bool:
        found = self.next_byte() == token
        self._at += found
        return found

    def expect(self, token: bytes) -> None:
        if not self.take(token):
            raise self.malformed(f"expected {token.decode()!r}" if token else "text follows the object")

    def keys(self) -> Iterator[str]:
        """Yield an object's keys. The caller reads each one's value before it asks for the next."""
        self.expect(b"{")
        seen: set[str] = set()
        while not self.take(b"}"):
            if seen:
                self.expect(b",")
            if (key := self._decoded(KEY)) is msgspec.UNSET:
                raise self.malformed("expected a name in double quotes")
            if key in seen:
                raise InputError(f"{quoted(key)} is given twice. Keep one.")
            seen.add(key)
            self.expect(b":")
            yield key

    def value(self, name: str) -> Any:
        """Read a number, string, boolean or null, or a short flat list of them."""
        if (value := self._decoded(PLAIN_VALUE, name)) is not msgspec.UNSET:
            return value
        window = self.window()
        if not self.ended or (window.startswith((b"[", b"{")) and window.rstrip().endswith(b"}")):
            raise InputError(f"`{name}` is nested too deeply or too long. /docs shows its form.", field=name)
        raise self.malformed("expected a whole value")

    def skip(self) -> None:
        """Pass over an object's value of any size. Only its quotes and brackets are looked at."""
        if self.next_byte() in b",}":
            raise self.malformed("expected a value")
        depth = quotes = 0
        # A backslash that is left over escapes a byte of the next window.
        while window := ESCAPE.sub(b"__", self.window()).removesuffix(b"\\"):
            text = np.frombuffer(window, np.uint8)
            outside = (quotes + np.cumsum(text == ord('"'))) % 2 == 0
            depths = depth + np.cumsum(NESTING[text] * outside)
            ends = (depths < 0) | ((depths == 0) & outside & (text == ord(",")))
            if ends.any():
                self.advance(int(ends.argmax()))
                return
            self.advance(len(window))
            depth, quotes = int(depths[-1]), int(not outside[-1])
        raise self.malformed("expected a whole value", 1)

    def opens(self, name: str, bracket: bytes, wanted: str = "a list") -> bool:
        """Tell whether the value ahead opens with `bracket`. Pass over a null, and refuse any other value."""
        first = self.next_byte()
        if first != bracket and (first in (b"[", b"{") or self.value(name) is not None):
            raise InputError(f"`{name}` must be {wanted}.", field=name)
        return first == bracket

    def option(self, name: str) -> Any:
        value = self.value(name)
        # JSON has one kind of number, and some writers add ".0" to every one.
        return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 2**53 else value

    def strings(self, name: str, check_count: Callable[[int], None], *, nulls: bool = False) -> list[str]:
        """Read a list of names. Equal ones share one object, since pairs repeat a few many times.

        A whole number is read as its text, and with `nulls`, null as the empty string.
        """
        self.expect(b"[")
        strings: list[str] = []
        distinct: dict[str, str] = {}
        while not self.take(b"]"):
            if strings:
                self.expect(b",")
            batch = self._decoded(STRINGS_OR_NULLS if nulls else STRINGS, brackets=True)
            if batch is msgspec.UNSET:
                raise self._not_a_string(name, len(strings))
            if set(map(type, batch)) != {str}:
                batch = ["" if name is None else str(name) for name in batch]
            if len(longest := max(batch, key=len)) > self._longest_string:
                raise self._too_long(name, len(strings) + batch.index(longest))
            fresh = set(batch).difference(distinct)
            self.reserve(8 * len(batch) + sum(map(str.__sizeof__, fresh)) + 48 * len(fresh))
            strings += map(distinct.setdefault, batch, batch)
            check_count(len(distinct))
        return strings

    def text(self, name: str) -> str | None:
        """Read a string of any length, or null."""
        if not self.opens(name, b'"', "a string"):
            return None
        self.advance(1)
        parts = [b'"']
        while not self.window().startswith(b'"'):
            if not (part := IN_STRING.match(self.window())):
                raise self.malformed("expected a whole string", len(self.window()))
            self.reserve(3 * part.end())
            parts.append(part[0])
            self.advance(part.end())
        self.advance(1)
        try:
            return msgspec.json.decode(b"".join([*parts, b'"']), type=str)
        except (UnicodeError, msgspec.DecodeError):
            raise self.malformed("a string is not UTF-8, or has a bad character or escape") from None

    def malformed(self, cause: str, shift: int = 0) -> UnreadableError:
        if self.ended and self._at + shift >= len(self._buffer):
            cause = "it ends too soon"
        return UnreadableError(f"The JSON is malformed near byte {self.offset + shift:,}: {cause}.")

    def _fill(self) -> None:
        while not self.ended and len(self._buffer) - self._at < self._size:
            self.reserve(0)
            try:
                block = self._read(self._size)
            except UnicodeError:
                raise self.malformed("the text is not Unicode; save it as UTF-8") from None
            self._buffer, self._at = self._buffer[self._at :] + block, 0
            self._read_so_far += len(block)
            self.ended = not block

    def _decoded(self, pattern: re.Pattern[bytes], name: str = "", *, brackets: bool = False) -> Any:
        self.next_byte()
        self._fill()
        if not (found := pattern.match(self._buffer, self._at)):
            return msgspec.UNSET
        text = b"[%s]" % found[0] if brackets else found[0]
        try:
            value = msgspec.json.decode(b"1e999" if NOT_FINITE.fullmatch(text) else text)
        except UnicodeError:
            raise self.malformed("the text is not UTF-8; save it as that") from None
        except msgspec.ValidationError:
            raise InputError(f"`{name}` must be a finite number.", field=name) from None
        except msgspec.DecodeError:
            raise self.malformed("this is no JSON value, or a string has a bad character or escape") from None
        self._at = found.end()
        return value

    def _not_a_string(self, name: str, index: int) -> Exception:
        first = self.next_byte()
        if first == b'"' and len(self.window()) >= self._size:
            return self._too_long(name, index)
        if first in b'",]}':
            return self.malformed("expected a whole string")
        return InputError(
            f"`{name}[{index}]` must be a string or a whole number. Put it in quotes.", field=name
        )

    def _too_long(self, name: str, index: int) -> LimitError:
        return LimitError(
            f"`{name}[{index}]` is over the limit of {self._longest_string:,} characters "
            "(PROXIMAP_MAX_LABEL_LENGTH). Shorten it.",
            field=name,
        )

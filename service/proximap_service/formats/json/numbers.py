"""JSON lists of numbers, or of rows of numbers, read straight into float64 arrays."""

import re
from array import array
from collections.abc import Callable, Iterator

import msgspec
import numpy as np

from proximap.arrays import Floats
from proximap.errors import InputError
from proximap.inputs.containers import Rows
from proximap_service.formats.json.floats import parse_rows
from proximap_service.formats.json.stream import NOT_FINITE, JsonStream

Row = list[float | None]


def read_vector(stream: JsonStream, name: str, check_count: Callable[[int], None]) -> Floats:
    return _Numbers(stream, name, flat=True).read(lambda rows, width: check_count(width)).values


def read_table(
    stream: JsonStream,
    name: str,
    check_shape: Callable[[int, int], None],
    *,
    null_rows: bool = False,
    nested: bool = False,
) -> Floats | Rows:
    """Read rows of numbers, with NaN for null. `check_shape` sees the rows so far, and may refuse.

    A `nested` table is an entry of a list.
    """
    table = _Numbers(stream, name, null_rows=null_rows, nested=nested).read(check_shape)
    width = int(table.lengths.max(initial=0))
    if null_rows and np.isin(table.lengths, (0, width)).all():
        stream.reserve(8 * width * len(table.lengths))
        known, filled = table.lengths > 0, np.full((len(table.lengths), width), np.nan)
        filled[known] = table.values.reshape(known.sum(), width)
        return filled
    return table.values.reshape(len(table.lengths), width) if (table.lengths == width).all() else table


class _Numbers:
    """Cuts the list at commas, and completes each piece to a list of rows that can be parsed alone.

    A piece after the first is given a dummy start, `[[0` within a row and `[[]` between rows, so its
    first row always continues the last one read. A flat list is read as a single row.
    """

    def __init__(
        self,
        stream: JsonStream,
        name: str,
        *,
        flat: bool = False,
        null_rows: bool = False,
        nested: bool = False,
    ):
        self.nested = nested
        self.stream = stream
        self.name = name
        self.flat = flat
        self.null_rows = null_rows
        self.start = b"[" if flat else b""
        self.lengths = array("q")

    def read(self, check_shape: Callable[[int, int], None]) -> Rows:
        values = bytearray()  # It grows by remapping, not copying.
        for rows in self._pieces():
            counts = rows.lengths.tolist()
            self.stream.reserve(8 * (len(rows.values) + len(counts)))
            values += rows.values.data
            if self.lengths:
                counts[0] += self.lengths.pop()
            self.lengths.fromlist(counts)
            check_shape(len(self.lengths), max(counts, default=0))
        return Rows(np.frombuffer(values, np.float64), np.array(self.lengths, np.int64))

    def _pieces(self) -> Iterator[Rows]:
        while True:
            window = self.stream.window()
            if self.nested and (end := self._end_in(window)):
                yield self._rows(window[:end], b"")
                return
            # A list of numbers holds no quote or brace, so it has ended before the first one.
            ends = [at for at in (window.find(b'"'), window.find(b"}")) if at >= 0]
            if ends or self.stream.ended:
                piece = window[: min(ends, default=None)].rstrip().removesuffix(b",")
                yield self._rows(piece, b"]" if self.flat else b"")
                return
            # A comma at the window's very end might be the one that follows the list.
            piece = window[: max(0, window.rstrip().rfind(b",", 0, -1))]
            if not piece or piece.rstrip().endswith(b"["):
                if self.stream.squeeze():
                    continue
                raise self._fault()
            text = self.start + piece
            within_row = text.rfind(b"[", 1) > text.rfind(b"]")
            yield self._rows(piece, b"]]" if within_row else b"]")
            self.start = b"[[0" if within_row else b"[[]"

    def _end_in(self, window: bytes) -> int | None:
        """Return the place just after the bracket that closes the table."""
        depth = self.start.count(b"[") - self.start.count(b"]")
        at, closing = 0, window.find(b"]")
        while closing >= 0:
            depth += window.count(b"[", at, closing) - 1
            if depth <= 0:
                return closing + 1
            at, closing = closing, window.find(b"]", closing + 1)
        return None

    def _rows(self, piece: bytes, end: bytes) -> Rows:
        rows = parse_rows(b"".join((self.start, piece, end)), null_rows=self.null_rows)
        if rows is None:
            raise self._fault()
        if self.flat and len(rows.lengths) > 1:
            raise self.stream.malformed("expected a name in double quotes", piece.find(b"]") + 1)
        if self.start == b"[[0":
            rows = Rows(rows.values[1:], rows.lengths)
            rows.lengths[0] -= 1
        self.stream.advance(len(piece))
        return rows

    def _fault(self) -> Exception:
        """Name the first thing wrong in the window. Unlike simdjson, msgspec tells where that is."""
        window, expected = self.stream.window(), list[Row | None] if self.null_rows else list[Row]
        try:
            msgspec.json.decode(self.start + NOT_FINITE.sub(b"1e999", window), type=expected)
        except msgspec.ValidationError as error:
            return self._bad_cell([int(index) for index in re.findall(r"\[(\d+)\]", str(error))])
        except (msgspec.DecodeError, UnicodeError) as error:
            if found := re.search(r"malformed: (.*) \(byte (\d+)\)", str(error)):
                return self.stream.malformed(found[1], int(found[2]) - len(self.start))
        return self.stream.malformed(f"`{self.name}` is not a whole list", len(window))

    def _bad_cell(self, path: list[int]) -> InputError:
        row = path[0] + max(0, len(self.lengths) - 1)
        if len(path) == 1:
            wanted = "a flat list of numbers" if self.flat else "a list of rows, each a list of numbers"
            return InputError(f"`{self.name}` must be {wanted}; see its entry {row}.", field=self.name)
        column = path[1] + (self.lengths[-1] - 1 if self.lengths and path[0] == 0 else 0)
        place = f"[{column}]" if self.flat else f"[{row}][{column}]"
        return InputError(
            f"`{self.name}{place}` is not a finite number. Write it unquoted, or null if it is missing.",
            field=self.name,
            cell=None if self.flat else (row, column),
        )

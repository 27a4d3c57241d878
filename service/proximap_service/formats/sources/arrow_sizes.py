"""What an Arrow file or stream takes once it is decompressed.

pyarrow allocates whatever a compressed buffer states, and has no call that tells it first. So the few fields
that lead to those statements are read here. They are FlatBuffers: see Arrow's Message.fbs and File.fbs.
"""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from proximap_service.formats.errors import UnreadableError

FILE_MAGIC = b"ARROW1"
MESSAGE_HEADER, DICTIONARY_DATA = 2, 1
BATCH_LENGTH, BATCH_BUFFERS, BATCH_COMPRESSION = 0, 2, 3
FOOTER_DICTIONARIES, FOOTER_BATCHES = 2, 3


def stated_size(content: bytes) -> tuple[int, int]:
    """Return the rows, and the unpacked bytes of all batches and dictionaries.

    Damage raises `struct.error`, or one of pyarrow's errors.
    """
    rows = size = 0
    for message in _messages(content):
        if message.type not in ("record batch", "dictionary"):
            continue
        batch = _Table.root(message.metadata).table(MESSAGE_HEADER)
        if message.type == "dictionary":
            batch = batch.table(DICTIONARY_DATA)
        else:
            rows += batch.count(BATCH_LENGTH)
        body = message.body
        if not batch.has(BATCH_COMPRESSION):
            size += body.size
            continue
        # A compressed buffer starts with its full length, or with -1 if it was left as it is.
        buffers = batch.structs(BATCH_BUFFERS, "<QQ")
        size += sum(
            max(packed, *struct.unpack_from("<q", body, start)) for start, packed in buffers if packed
        )
    return rows, size


def _stream_messages(buffer: Any) -> Iterator[Any]:
    """Yield a stream's messages. pyarrow takes a cut between two for the end, so its mark is checked here."""
    import pyarrow as pa

    source, end = pa.BufferReader(buffer), 0
    for message in pa.ipc.MessageReader.open_stream(source):
        end = source.tell()
        yield message
    if end == buffer.size:
        raise UnreadableError(
            "The Arrow stream is cut short: its end is missing, so rows may be too. Write it again, and "
            "close the writer."
        )
    if buffer[source.tell() :].to_pybytes().strip(b"\0"):
        raise UnreadableError("The Arrow stream goes on after its end. Write all rows as one stream.")


def _messages(content: bytes) -> Iterator[Any]:
    """Yield the messages of a stream, or those that a file's footer lists."""
    import pyarrow as pa

    buffer = pa.py_buffer(content)
    if not content.startswith(FILE_MAGIC):
        yield from _stream_messages(buffer)
        return
    end = len(content) - len(FILE_MAGIC) - 4
    [length] = struct.unpack_from("<I", content, end)
    footer = _Table.root(content[max(0, end - length) : end])
    for field in (FOOTER_DICTIONARIES, FOOTER_BATCHES):
        for [start] in footer.structs(field, "<q16x"):
            yield pa.ipc.read_message(buffer.slice(start))


@dataclass(frozen=True)
class _Table:
    """A FlatBuffers table. Its fields are given by their index."""

    data: Any
    start: int

    @classmethod
    def root(cls, data: Any) -> "_Table":
        """Return the table at which a buffer starts."""
        return cls(data, *struct.unpack_from("<I", data))

    def has(self, field: int) -> bool:
        """Tell whether this FlatBuffers table stores the field with this index."""
        return self._offset(field) > 0

    def count(self, field: int) -> int:
        """Return a field of 64 bits, which is left out if it is 0."""
        return self._number("<Q", self.start + self._offset(field)) if self.has(field) else 0

    def table(self, field: int) -> "_Table":
        """Return the table that a field refers to."""
        return _Table(self.data, self._target(field))

    def structs(self, field: int, layout: str) -> Iterator[tuple[int, ...]]:
        """Unpack each element of a field that is a vector of structs."""
        if not self.has(field):
            return iter(())
        start = self._target(field) + 4
        size = self._number("<I", start - 4) * struct.calcsize(layout)
        return struct.iter_unpack(layout, memoryview(self.data)[start : start + size])

    def _target(self, field: int) -> int:
        """Return the place that a field refers to."""
        place = self.start + self._offset(field)
        return place + self._number("<I", place)

    def _offset(self, field: int) -> int:
        """Return a field's offset within the table, or 0 if it is absent."""
        offsets, entry = self.start - self._number("<i", self.start), 4 + 2 * field
        return self._number("<H", offsets + entry) if entry < self._number("<H", offsets) else 0

    def _number(self, layout: str, place: int) -> int:
        """Unpack one integer at a place."""
        return int(struct.unpack_from(layout, self.data, place)[0])

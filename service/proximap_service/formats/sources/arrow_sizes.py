"""What an Arrow file or stream takes once it is decompressed.

pyarrow allocates whatever a compressed buffer states, and has no call that tells it first. So the few fields
that lead to those statements are read here. They are FlatBuffers: see Arrow's Message.fbs and File.fbs.
"""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

FILE_MAGIC = b"ARROW1"
MESSAGE_HEADER, DICTIONARY_DATA = 2, 1
BATCH_BUFFERS, BATCH_COMPRESSION = 2, 3
FOOTER_DICTIONARIES, FOOTER_BATCHES = 2, 3


def unpacked_sizes(content: bytes) -> Iterator[int]:
    """That of each batch and dictionary. Damage raises `struct.error`, or one of pyarrow's errors."""
    for message in _messages(content):
        if message.type not in ("record batch", "dictionary"):
            continue
        batch = _Table.root(message.metadata).table(MESSAGE_HEADER)
        batch = batch.table(DICTIONARY_DATA) if message.type == "dictionary" else batch
        body = message.body
        if not batch.has(BATCH_COMPRESSION):
            yield body.size
            continue
        # A compressed buffer starts with its full length, or with -1 if it was left as it is.
        buffers = batch.structs(BATCH_BUFFERS, "<QQ")
        yield sum(max(size, *struct.unpack_from("<q", body, start)) for start, size in buffers if size)


def _messages(content: bytes) -> Iterator[Any]:
    import pyarrow as pa

    buffer = pa.py_buffer(content)
    if not content.startswith(FILE_MAGIC):
        yield from pa.ipc.MessageReader.open_stream(buffer)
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
        return cls(data, *struct.unpack_from("<I", data))

    def has(self, field: int) -> bool:
        return self._offset(field) > 0

    def table(self, field: int) -> "_Table":
        return _Table(self.data, self._target(field))

    def structs(self, field: int, layout: str) -> Iterator[tuple[int, ...]]:
        if not self.has(field):
            return iter(())
        start = self._target(field) + 4
        size = self._number("<I", start - 4) * struct.calcsize(layout)
        return struct.iter_unpack(layout, memoryview(self.data)[start : start + size])

    def _target(self, field: int) -> int:
        place = self.start + self._offset(field)
        return place + self._number("<I", place)

    def _offset(self, field: int) -> int:
        offsets, entry = self.start - self._number("<i", self.start), 4 + 2 * field
        return self._number("<H", offsets + entry) if entry < self._number("<H", offsets) else 0

    def _number(self, layout: str, place: int) -> int:
        return int(struct.unpack_from(layout, self.data, place)[0])

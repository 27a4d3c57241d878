"""A JSON list of strings that stays in its mapped file, since a job's labels can be hundreds of megabytes."""

from collections.abc import Sequence
from typing import overload

import msgspec

_DECODER = msgspec.json.Decoder(str)


class MappedStrings(Sequence[str]):
    """A sequence of JSON strings, each decoded only when it is asked for."""

    def __init__(self, encoded: list[msgspec.Raw]):
        self._encoded = encoded

    def __len__(self) -> int:
        return len(self._encoded)

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> list[str]: ...
    def __getitem__(self, index: int | slice) -> str | list[str]:
        if isinstance(index, slice):
            return list(map(_DECODER.decode, self._encoded[index]))
        return _DECODER.decode(self._encoded[index])

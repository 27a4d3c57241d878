"""Arrow's columns as NumPy arrays."""

from typing import Any

import numpy as np

from proximap.arrays import Reals


def as_numpy(chunks: list[Any], dtype: type, null: float) -> Any:
    """The chunks of an Arrow column. Not by `to_numpy`, which imports pandas if that is installed."""
    parts = []
    for chunk in chunks:
        mask, data = chunk.buffers()
        rows = slice(chunk.offset, chunk.offset + len(chunk))
        part: Any = np.frombuffer(data or b"", dtype, rows.stop)[rows]
        if chunk.null_count:
            part = np.where(np.unpackbits(np.frombuffer(mask, np.uint8), bitorder="little")[rows], part, null)
        parts.append(part)
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def side_by_side(columns: list[Reals], rows: int, dtype: type) -> Reals:
    """In bands of rows that stay in the cache, which is several times as quick as `np.column_stack`."""
    parts = [column.reshape(rows, -1).T for column in columns]
    table: Reals = np.empty((rows, sum(map(len, parts))), dtype)
    step = max(512, (1 << 17) // max(1, table.shape[1]))
    for start in range(0, rows if parts else 0, step):
        table[start : start + step] = np.concatenate([part[:, start : start + step] for part in parts]).T
    return table

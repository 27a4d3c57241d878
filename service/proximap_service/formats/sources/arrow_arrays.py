"""Arrow's columns as NumPy arrays."""

from typing import Any

import numpy as np

from proximap.arrays import Reals

BAND_CELLS = 1 << 17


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


def copy_rows(columns: list[Any], target: Reals) -> None:
    """Columns of floats into those of `target`, with NaN for null. Bands of rows stay in the cache."""
    import pyarrow as pa

    start = 0
    for band in pa.Table.from_arrays(columns, [""] * len(columns)).to_batches(
        max(512, BAND_CELLS // len(columns))
    ):
        target[start : start + len(band)] = band.to_tensor(null_to_nan=True)
        start += len(band)

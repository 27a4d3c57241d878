"""Arrow's columns as NumPy arrays."""

from typing import Any

import numpy as np

from proximap.arrays import Reals

BAND_CELLS = 1 << 17


def as_numpy(chunks: list[Any], dtype: type, null: float) -> Any:
    """Join chunks into an array, with `null` in the gaps. Not by `to_numpy`, which would import pandas."""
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
    """Copy columns of floats into `target`, with NaN for null, in bands of rows that stay in the cache."""
    import pyarrow as pa

    if target.shape[1] == 1:  # Its rows need no interleaving.
        dtype, start = np.float32 if columns[0].type == pa.float32() else np.float64, 0
        for chunk in columns[0].chunks:
            target[start : start + len(chunk), 0] = as_numpy([chunk], dtype, np.nan)
            start += len(chunk)
        return
    start = 0
    for band in pa.Table.from_arrays(columns, [""] * len(columns)).to_batches(
        max(512, BAND_CELLS // len(columns))
    ):
        target[start : start + len(band)] = band.to_tensor(null_to_nan=True)
        start += len(band)

"""Categories as numbers, so that a table of mixed features is one array."""

from collections.abc import Sequence
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from proximap.arrays import Floats

CODE_BYTES = 6  # A float64 holds 48 bits exactly. Among 1,000 texts, two share a code once in 500 million.
FIRST_CODE = 2 ** (8 * CODE_BYTES)  # Codes lie from here to twice this, far above ordinary numbers.


def codes_of(cells: Sequence[str | None]) -> Floats:
    """Return a number for each text, and NaN for None.

    A code depends on its text alone, so a later table gets the same codes and none has to be stored. A text
    that spells a number gets that number, since another table may hold only such cells in this column.
    """
    codes = {text: np.nan if text is None else _code_of(text) for text in set(cells)}
    return np.fromiter(map(codes.__getitem__, cells), np.float64, len(cells))


def are_codes(values: Floats) -> NDArray[np.bool_]:
    """Mark the values that could be the code of a text."""
    return np.asarray((values >= FIRST_CODE) & (values < 2 * FIRST_CODE) & (values == np.floor(values)))


def _code_of(text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = np.nan
    if abs(number) < 2**53 and text in (repr(number), str(int(number))):
        return number
    digest = blake2b(text.encode(errors="surrogatepass"), digest_size=CODE_BYTES).digest()
    return float(FIRST_CODE + int.from_bytes(digest))

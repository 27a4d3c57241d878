"""One NumPy array. Its header is checked before memory is taken, and nothing is ever unpickled."""

import io
import math
from tokenize import TokenError
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy_format
from numpy.typing import NDArray

from proximap.errors import InputError, LimitError
from proximap_service.formats.budget import Budget
from proximap_service.formats.errors import UnreadableError

HEADER_BYTES = 4096
BLOCK_BYTES = 1 << 23
HEADER_READERS = {
    (1, 0): npy_format.read_array_header_1_0,
    (2, 0): npy_format.read_array_header_2_0,
    # 3.0 differs only in allowing UTF-8 in the names of fields, and arrays with fields are refused anyway.
    (3, 0): npy_format.read_array_header_2_0,
}
HEADER_ERRORS = (
    ValueError,
    LookupError,
    TypeError,
    SyntaxError,
    TokenError,
    RecursionError,
    MemoryError,
    Warning,
)


class StoredArray:
    """An .npy stream of `size` bytes, of which only the header has been read."""

    def __init__(self, stream: IO[bytes], size: int, name: str, budget: Budget):
        self._stream, self._name, self._budget = stream, name, budget
        start = io.BytesIO(stream.read(HEADER_BYTES))
        try:
            self.shape, self._fortran, self._dtype = HEADER_READERS[npy_format.read_magic(start)](start)
        except HEADER_ERRORS:
            raise UnreadableError(f"The header of {name} is damaged. Save it again with numpy.") from None
        if self._dtype.hasobject:
            raise UnreadableError(
                f"The Python objects in {name} would have to be unpickled, which is never done. "
                "Save numbers with dtype=float and labels with dtype=str."
            )
        held = size - start.tell()
        if min(self.shape, default=0) < 0 or math.prod(self.shape) * self._dtype.itemsize != held:
            raise UnreadableError(
                f"The header of {name} does not match the {held:,} bytes after it: "
                "the file is cut short or damaged."
            )
        if held == 0 or len(self.shape) not in (1, 2, 3):
            raise InputError(f"Expected a list or a table of values in {name}, with at most three axes.")
        stream.seek(start.tell())

    @property
    def is_text(self) -> bool:
        """Whether the array holds strings."""
        return self._dtype.kind in "US"

    def transpose(self) -> None:
        """Swap the axes, before any value is read."""
        self.shape, self._fortran = self.shape[::-1], not self._fortran

    def numbers(self, *, narrow: bool = False) -> Any:
        """Read the values as float64. With `narrow`, floats of up to four bytes become float32.

        A file of plain floats is mapped instead, in its own precision. A write to the array changes no file.
        """
        if self._dtype.kind not in "biuf":
            raise InputError(f"Expected real numbers in {self._name}, not the type {self._dtype.name}.")
        is_narrow = narrow and self._dtype.kind == "f" and self._dtype.itemsize <= 4
        dtype = np.dtype(np.float32 if is_narrow else np.float64)
        self._budget.take(dtype.itemsize * math.prod(self.shape))
        if self._can_be_mapped():
            return np.asarray(np.memmap(self._stream, self._dtype, "c", self._stream.tell(), self.shape))
        # Three axes in another order than the file's could not be filled through a view with two.
        values = np.empty(self.shape, dtype, "F" if self._fortran and len(self.shape) == 3 else "C")
        stored = (values.T if self._fortran else values).reshape(self.shape[-1 if self._fortran else 0], -1)
        rows, width = stored.shape
        step = BLOCK_BYTES // self._dtype.itemsize
        band = max(1, step // width)
        with np.errstate(all="ignore"):  # A long double may overflow; the core names the infinite cell.
            for row in range(0, rows, band):
                for column in range(0, width, step):
                    target = stored[row : row + band, column : column + step]
                    target[:] = self._read(target.size).reshape(target.shape)
        return values

    def labels(self) -> list[str]:
        """Read a flat array of strings or whole numbers as labels, within the limits."""
        if self._dtype.kind not in "USiu" or len(self.shape) != 1:
            raise InputError(f"Expected a list of strings or whole numbers in {self._name}.")
        limit = self._budget.limits.label_length
        if self._dtype.kind in "US" and self._dtype.itemsize > 4 * limit:
            raise LimitError(f"The labels in {self._name} are wider than the limit of {limit:,} characters.")
        step = min(50_000, max(1, BLOCK_BYTES // self._dtype.itemsize))
        labels: list[str] = []
        while len(labels) < self.shape[0]:
            block = self._strings(self._read(min(step, self.shape[0] - len(labels))))
            self._budget.take_labels(block, lambda index: f"at index {len(labels) + index} of {self._name}")
            labels.extend(block)
        return labels

    def _can_be_mapped(self) -> bool:
        """Tell whether the values lie in a real file as aligned floats in C order."""
        is_plain = self._dtype in (np.float32, np.float64) and not self._fortran
        is_file = isinstance(getattr(self._stream, "raw", None), io.FileIO)
        return is_plain and is_file and self._stream.tell() % self._dtype.itemsize == 0

    def _strings(self, block: NDArray[Any]) -> list[str]:
        """Convert a block to strings, and refuse what is not Unicode."""
        try:
            if self._dtype.kind == "U":  # numpy does not check that these are characters.
                block.tobytes().decode("utf-32-be" if self._dtype.str[0] == ">" else "utf-32-le")
            return list(map(bytes.decode if self._dtype.kind == "S" else str, block.tolist()))
        except UnicodeError:
            raise UnreadableError(f"The labels in {self._name} are not Unicode text.") from None

    def _read(self, count: int) -> NDArray[Any]:
        """Read the next `count` values in their stored type."""
        self._budget.take(0)
        block = self._stream.read(count * self._dtype.itemsize)
        if len(block) < count * self._dtype.itemsize:
            raise UnreadableError(f"The data of {self._name} is cut short.")
        return np.frombuffer(block, self._dtype)

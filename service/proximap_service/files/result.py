"""What reading a file gives."""

from collections.abc import Callable
from dataclasses import dataclass

from proximap.data import Data
from proximap.errors import InputError


@dataclass(frozen=True)
class FileData:
    """The data of a file and, for text, a function that tells where a (row, column) of it stood."""

    data: Data
    place_of: Callable[[int, int], str] | None = None

    def locate(self, error: InputError) -> InputError:
        """An error that the core raised about this data, with the line and column of its cell added."""
        if self.place_of is None or error.cell is None or error.field in ("weights", "initial"):
            return error
        try:
            where = self.place_of(*error.cell)
        except IndexError:  # The cell is one that the file leaves out, such as a triangle's diagonal.
            return error
        return type(error)(f"{error} In the file, see {where}.", field=error.field, cell=error.cell)

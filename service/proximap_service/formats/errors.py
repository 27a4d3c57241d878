"""The ways in which a file fails, beside the core's invalid and over-the-limit input."""

from proximap.errors import InputError, LimitError


class UnreadableError(InputError):
    """The bytes are not what they claim to be: damaged, cut short, or not a table at all."""


class UnsupportedError(InputError):
    """A sound file of a kind that is not read. The message says what to save it as."""


class TooManyObjectsError(LimitError):
    """The file has at least `count` objects, which is over the limit for `points` or for distances."""

    def __init__(self, count: int, limit: int, *, points: bool):
        source = "points" if points else "distances"
        super().__init__(f"The file has at least {count:,} objects; the limit from {source} is {limit:,}.")
        self.count = count
        self.points = points


def place(line: int, column: int) -> str:
    """A cell for a message, from its 1-based line and 0-based column."""
    return f"line {line}, column {column + 1}"

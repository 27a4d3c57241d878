"""The ways in which a file fails, beside the core's invalid and over-the-limit input."""

from collections.abc import Iterator
from contextlib import contextmanager

from proximap.errors import InputError


class UnreadableError(InputError):
    """The bytes are not what they claim to be: damaged, cut short, or not a table at all."""


class UnsupportedError(InputError):
    """A sound file of a kind that is not read. The message says what to save it as."""


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Say which of several files an error is about."""
    try:
        yield
    except InputError as error:
        message, field = f"In the file of `{name}`: {error}", name
        if error.field == "sheet":
            message, field = message.replace("`sheet`", f"`{name}_sheet`"), f"{name}_sheet"
        raise type(error)(message, field=field) from None


def place(line: int, column: int) -> str:
    """Name a cell for a message, from its 1-based line and 0-based column."""
    return f"line {line}, column {column + 1}"

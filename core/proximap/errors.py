"""What the core raises when it cannot use its input."""

from collections.abc import Mapping, Sequence


class InputError(ValueError):
    """The data or options are invalid. The message names the cause, the place and the remedy.

    `field` is the input at fault and `cell` its 0-based (row, column) as it was given, so that a caller
    who read it from a file can add the line.
    """

    def __init__(self, message: str, *, field: str | None = None, cell: tuple[int, int] | None = None):
        super().__init__(message)
        self.field = field
        self.cell = cell


class LimitError(InputError):
    """The data is valid, but larger than the chosen feature takes."""


class TimeLimitError(InputError):
    """`time_limit` ran out before there was any map to return."""


def quoted(text: object) -> str:
    """Return a user's text in quotes, escaped and short enough to stand in a message."""
    shown = repr(str(text) if isinstance(text, str) else text)
    return shown if len(shown) <= 60 else f"{shown[:57]}..."


def listed(names: Sequence[str]) -> str:
    """Join field names for a message: `a`, `b` and `c`."""
    *others, last = (f"`{name}`" for name in names)
    return f"{', '.join(others)} and {last}" if others else last


def require_one(values: Mapping[str, object]) -> None:
    """Refuse alternative fields unless exactly one of them is not None."""
    if len(given := [name for name, value in values.items() if value is not None]) != 1:
        found = f" This has {listed(given)}." if given else ""
        raise InputError(f"Give exactly one of {listed(list(values))}.{found}")

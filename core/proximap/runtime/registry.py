"""Tables of implementations, one module for each name that an option takes."""

from importlib import import_module
from typing import Any, get_args


def registry(package: str, names: Any, attribute: str, without: str = "") -> dict[str, Any]:
    """Map each name of the `Literal` type `names` to `attribute` of the module of that name in `package`.

    The name `without` is skipped.
    """
    return {
        name: getattr(import_module(f"{package}.{name}"), attribute)
        for name in get_args(names)
        if name != without
    }

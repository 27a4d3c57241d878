"""Options in the query string, typed by their declarations."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import Field, fields
from typing import Any

from proximap.declaring import Declared, option_type
from proximap.errors import InputError
from proximap_service.requests.unknown import unknown_name

Query = Sequence[tuple[str, str]]  # Names and values, in their order.

BOOLEANS = {"true": True, "false": False, "1": True, "0": False}
GAPS = ("", "null", "none")  # As clients write a null item of a list.


def read_query(query: Query, *declarations: type[Declared]) -> list[dict[str, Any]]:
    """Return the given options of each declaration, and refuse a name that none of them has."""
    kinds = [{declared.name: declared for declared in fields(each)} for each in declarations]
    texts: dict[str, list[str]] = {}
    for name, text in query:
        if not any(name in each for each in kinds):
            raise unknown_name("option", name, [known for each in kinds for known in each])
        texts.setdefault(name, []).append(text)
    return [{name: _value(each[name], texts[name]) for name in texts if name in each} for each in kinds]


def _value(declared: Field[Any], texts: list[str]) -> Any:
    """Convert an option's texts to its type. A list may be repeated, or parted by commas."""
    kind = option_type(declared)
    if kind.is_list:
        items = texts[0].split(",") if len(texts) == 1 else texts
        return [
            None if kind.has_gaps and item.lower() in GAPS else _scalar(kind.scalar, item) for item in items
        ]
    if len(texts) > 1:
        raise InputError(f"`{declared.name}` is given twice. Keep one.", field=declared.name)
    return _scalar(kind.scalar, texts[0])


def _scalar(kind: type, text: str) -> Any:
    """Convert one text. If that fails it stays text, so that the option's own check says what it wants."""
    if kind is bool:
        return BOOLEANS.get(text.lower(), text)
    with suppress(ValueError):
        return kind(text)
    return text

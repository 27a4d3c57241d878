"""Options in the query string, typed by their declarations."""

from contextlib import suppress
from dataclasses import fields
from typing import Any, get_args, get_origin

from starlette.datastructures import QueryParams

from proximap.errors import InputError
from proximap.options import Declared
from proximap_service.formats.unknown import unknown_name

BOOLEANS = {"true": True, "false": False, "1": True, "0": False}


def read_query(query: QueryParams, *declarations: type[Declared]) -> list[dict[str, Any]]:
    """The given options of each declaration."""
    kinds = [{declared.name: declared.type for declared in fields(each)} for each in declarations]
    known = [name for each in kinds for name in each]
    for name in query:
        if name not in known:
            raise unknown_name("option", name, known)
    return [
        {name: _typed(name, each[name], query.getlist(name)) for name in query if name in each}
        for each in kinds
    ]


def _typed(name: str, kind: Any, texts: list[str]) -> Any:
    """Text that does not convert stays text, and the option's own check then says what it wants."""
    if get_origin(kind) is tuple:
        items = texts[0].split(",") if len(texts) == 1 else texts
        return [_typed(name, get_args(kind)[0], [item]) for item in items]
    if len(texts) > 1:
        raise InputError(f"`{name}` is given twice. Keep one.", field=name)
    text, kinds = texts[0], (kind, *get_args(kind))
    if bool in kinds:
        return BOOLEANS.get(text.lower(), text)
    for number in (int, float):
        if number in kinds:
            with suppress(ValueError):
                return number(text)
    return text

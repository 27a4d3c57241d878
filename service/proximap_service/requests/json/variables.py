"""A JSON list of variables, each with a name and either numbers or categories."""

from typing import Any

from proximap.errors import InputError
from proximap.inputs.containers import Variable
from proximap.inputs.variables import FORMS, check_variable_count
from proximap_service.formats.json.numbers import read_vector
from proximap_service.formats.json.stream import JsonStream
from proximap_service.limits import Limits
from proximap_service.requests.unknown import unknown_name

KEYS = ["name", "numbers", "categories"]


def read_variables(stream: JsonStream, name: str, limits: Limits) -> list[Variable] | None:
    """Read a list of variables. Return None for null or an empty list."""
    if not stream.opens(name, b"["):
        return None
    stream.expect(b"[")
    variables: list[Variable] = []
    while not stream.take(b"]"):
        if variables:
            stream.expect(b",")
        if stream.next_byte() not in (b"{", b""):
            raise InputError(FORMS, field=name)
        variables.append(_read_variable(stream, f"{name}[{len(variables)}]", limits))
        check_variable_count(len(variables))
    return variables or None


def _read_variable(stream: JsonStream, place: str, limits: Limits) -> Variable:
    """Read one variable's name and values. `place` is what an error calls it."""
    parts: dict[str, Any] = {}
    for key in stream.keys():  # noqa: SIM118
        path = f"{place}.{key}"
        if key not in KEYS:
            raise unknown_name(f"field of `{place}`", key, KEYS)
        if key == "name":
            parts[key] = stream.value(path)
        elif stream.opens(path, b"["):
            values = (
                read_vector(stream, path, limits.check_rows)
                if key == "numbers"
                else [text or None for text in stream.strings(path, limits.check_rows, nulls=True)]
            )
            limits.check_rows(len(values))
            parts[key] = values if len(values) else None
    if not isinstance(name := parts.get("name"), str) or len(name) > limits.label_length:
        raise InputError(
            f"`{place}` needs a `name`: a string of at most {limits.label_length:,} characters.", field=place
        )
    return Variable(**parts)

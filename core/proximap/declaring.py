"""How an option is declared and checked.

A field's metadata holds its description and bounds under the names that pydantic gives them.
"""

import operator
import sys
from collections.abc import Mapping
from dataclasses import Field, dataclass, field
from difflib import get_close_matches
from functools import cache
from numbers import Integral, Real
from types import UnionType
from typing import Any, Self, Union, cast, get_args, get_origin

import numpy as np

from proximap.errors import InputError, quoted

BOUNDS = {"ge": (operator.ge, "at least"), "gt": (operator.gt, "above"), "le": (operator.le, "at most")}


def option(
    default: Any,
    description: str,
    *,
    methods: tuple[str, ...] = (),
    parts: tuple[str, ...] = (),
    ordered: bool = False,
    **bounds: float,
) -> Any:
    """Declare an option that applies to `methods` and the `parts` of `include`; always, if none is named.

    A list is a set unless `ordered`.
    """
    metadata = {"description": description, "methods": methods, "parts": parts, "ordered": ordered, **bounds}
    return field(default=default, metadata=metadata)


@dataclass(frozen=True, kw_only=True)
class Declared:
    """Options that check themselves against their types and bounds."""

    def __post_init__(self) -> None:
        for declared in self.changed_fields():
            object.__setattr__(self, declared.name, _checked(declared, getattr(self, declared.name)))

    def changed_fields(self) -> list[Field[Any]]:
        """Return the fields that do not hold their default."""
        values = vars(self)  # msgspec leaves out a field that an older release did not store.
        lines = self.__dataclass_fields__.items()
        return [line for name, line in lines if name in values and values[name] is not line.default]

    def resolved(self, **values: Any) -> Self:
        """Return a copy with values that the core chose.

        Unlike `replace`, this does not check all options again.
        """
        copied = object.__new__(type(self))
        vars(copied).update(vars(self), **values)
        return copied

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> Self:
        """Build checked options from names and values, where None means absent. Refuse an unknown name."""
        names = cls.__dataclass_fields__
        for name in given:
            if name not in names:
                hint = "".join(f" Did you mean `{near}`?" for near in get_close_matches(name[:60], names, 1))
                raise InputError(f"Unknown option {quoted(name)}.{hint}")
        return cls(**{name: value for name, value in given.items() if value is not None})


@dataclass(frozen=True)
class OptionType:
    """An option's annotation, taken apart for the code that parses, checks or documents its values."""

    scalar: type  # bool, int, float or str.
    choices: tuple[str, ...]  # Empty if any value will do.
    is_list: bool
    is_optional: bool
    has_gaps: bool  # Whether an item of the list may be None.


@cache
def option_type(declared: Field[Any]) -> OptionType:
    kind: Any = declared.type
    if is_optional := get_origin(kind) in (Union, UnionType):
        kind = get_args(kind)[0]
    if is_list := get_origin(kind) is tuple:
        kind = get_args(kind)[0]
    if has_gaps := get_origin(kind) in (Union, UnionType):
        kind = get_args(kind)[0]
    choices = get_args(kind)
    return OptionType(str if choices else kind, choices, is_list, is_optional, has_gaps)


def _checked(declared: Field[Any], value: Any) -> Any:
    """Return `value` as a plain Python value of the option's type.

    Refuse a wrong type or a value out of bounds.
    """
    kind = option_type(declared)
    if value is None and kind.is_optional:
        return None
    if kind.is_list:
        value = value.tolist() if isinstance(value, np.ndarray) else value
        ordered = declared.metadata["ordered"]
        is_many = isinstance(value, list | tuple) or (isinstance(value, set | frozenset) and not ordered)
        items = [_converted(declared.name, kind, item) for item in (value if is_many else [value])]
        return tuple(items if ordered else dict.fromkeys(items))
    value = _converted(declared.name, kind, value)
    for key, (holds, words) in BOUNDS.items():
        if key in declared.metadata and not holds(value, declared.metadata[key]):
            raise InputError(
                f"`{declared.name}` must be {words} {declared.metadata[key]}.", field=declared.name
            )
    return value


def _converted(name: str, kind: OptionType, value: Any) -> Any:
    if value is None and kind.has_gaps:
        return None
    is_bool = isinstance(value, bool | np.bool_)
    if kind.choices:
        fits, wanted = isinstance(value, str) and value in kind.choices, f"one of {', '.join(kind.choices)}"
    elif kind.scalar is bool:
        fits, wanted = is_bool, "true or false"
    elif kind.scalar is str:
        fits, wanted = isinstance(value, str), "text"
    elif kind.scalar is int:
        fits, wanted = isinstance(value, Integral) and not is_bool, "a whole number"
    else:
        fits = isinstance(value, Real) and not is_bool and abs(cast(float, value)) <= sys.float_info.max
        wanted = "a finite number or null" if kind.has_gaps else "a finite number"
    if not fits:
        raise InputError(f"`{name}` must be {wanted}, not {quoted(value)}.", field=name)
    return kind.scalar(value)

"""Checking labels and groups."""

from collections import Counter
from collections.abc import Collection, Set
from numbers import Integral
from typing import Any

from proximap.errors import InputError, quoted
from proximap.inputs.labelled import texts_of


def read_names(given: Any, field: str) -> list[str] | None:
    """Return names from strings and whole numbers, or from any values of a Series or an Index."""
    if given is None:
        return None
    if hasattr(given, "to_numpy"):
        return texts_of(given, field)
    is_list = (
        isinstance(given, Collection)
        and not isinstance(given, str | Set)
        and getattr(given, "shape", None) != ()
    )
    if not is_list or not all(
        kind is not bool and issubclass(kind, str | Integral) for kind in set(map(type, given))
    ):
        raise InputError(f"`{field}` must be a list of strings or whole numbers.", field=field)
    return list(map(str, given))


def check_count(names: list[str] | None, field: str, size: int) -> None:
    if names is not None and len(names) != size:
        raise InputError(f"`{field}` has {len(names)} entries for {size} objects.", field=field)


def check_labels(labels: list[str] | None, size: int, advice: str = "") -> None:
    if not size:
        raise InputError("`pairs` is empty.", field="pairs")
    check_count(labels, "labels", size)
    check_unique(labels or [], "labels", advice)


def check_unique(names: list[str], field: str, advice: str = "") -> None:
    if len(set(names)) < len(names):
        name, count = Counter(names).most_common(1)[0]
        raise InputError(
            f"`{field}` must be unique, but {quoted(name)} occurs {count} times.{advice}", field=field
        )

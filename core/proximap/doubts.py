"""The warnings that put a result in doubt, which Python callers also get through `warnings.warn`."""

import sys
import warnings
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from proximap.results import Notice, WarningCode

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# The codes not listed here tell what was done with the data, and leave the map as sound as it is.
DOUBTS: set[WarningCode] = {
    "ambiguous_map",
    "arbitrary_axes",
    "degenerate_fit",
    "empty_objects",
    "far_from_map",
    "fixed_conflict",
    "invalid_values",
    "mirror_ambiguous",
    "non_euclidean",
    "not_converged",
    "outlying_pairs",
    "outside_box",
    "poor_fit",
    "saturated",
    "suspected_distances",
    "suspected_order",
    "suspected_similarity",
    "too_few_pairs",
    "undetermined",
    "unmatched_features",
    "unrooted_tree",
}


class MapWarning(UserWarning):
    """A reason to doubt a map. The message starts with the code that it has in the result's `warnings`."""


def warn_of_doubts(notices: Sequence[Notice]) -> None:
    """Issue a `MapWarning` for each notice whose code is in `DOUBTS`.

    The warning points at the caller of the function that calls this one.
    """
    for notice in notices:
        if notice.code in DOUBTS:
            warnings.warn(f"{notice.code}: {notice.message}", MapWarning, stacklevel=3)


def warning_of_doubts(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Decorate a function so that it issues its result's doubts as `MapWarning`s.

    Calls from proximap itself stay silent, since they pass the warnings on in their own result.
    """

    @wraps(function)
    def warning(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        result: Any = function(*arguments, **keywords)
        caller = sys._getframe(1).f_globals.get("__name__", "")
        if caller.partition(".")[0] not in ("proximap", "proximap_service"):
            warn_of_doubts(result.warnings)
        return result  # type: ignore[no-any-return]

    return warning

"""The data field `groups`."""

from typing import Any

from proximap.inputs.labelled import texts_of
from proximap.inputs.names import check_count, read_names
from proximap.inputs.problem import Problem


def read_groups(given: Any, problem: Problem) -> list[str] | None:
    matched = problem.objects.rows(given, "groups")
    if matched is not given:  # It carried labels, and its numbers and categories count as names.
        matched = texts_of(matched, "groups")
    check_count(groups := read_names(matched, "groups"), "groups", problem.size)
    return groups

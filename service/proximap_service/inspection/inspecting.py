"""Reports how a call of `embed` was understood."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from heapq import nsmallest
from typing import Any

import numpy as np

from proximap.inputs.containers import Variable
from proximap.inputs.data import SOURCES
from proximap.inputs.unpacking import unpacked
from proximap_service.calls import Call
from proximap_service.formats.result import Column
from proximap_service.inspection.preview import preview_of
from proximap_service.inspection.result import FIRST_ROWS, MOST_NAMES, Inspection, VariableSummary, clipped


def inspect(call: Call, *, threads: int | None = None) -> Inspection:
    """Check a resolved call as its solve would, and describe its data. Raises what that check raises."""
    problem = call.check(threads=threads, keeps_data=True)
    data, variables = unpacked(call.data)[0], problem.variables
    columns = _telling_columns(call.columns)
    categorical = {*call.options.categorical, *(each.name for each in columns if each.role == "category")}
    return Inspection(
        reading=problem.reading,
        data_field=next(name for name in SOURCES if getattr(data, name) is not None),
        objects=problem.size,
        columns=columns,
        columns_left_out=len(call.columns) - len(columns),
        preview=preview_of(data, problem, categorical),
        variables=list(map(_summary_of, variables[:MOST_NAMES])),
        variables_left_out=len(variables[MOST_NAMES:]),
        implied_options=_in_force(call.implied, call.options),
        warnings=problem.notices,
    )


def _telling_columns(columns: Sequence[Column]) -> list[Column]:
    """Choose the columns to list. One that was ignored matters most, even as the last of thousands."""
    ranks = {"category": 1, "value": 2}
    chosen = nsmallest(MOST_NAMES, range(len(columns)), key=lambda at: ranks.get(columns[at].role, 0))
    return [replace(columns[at], name=clipped(columns[at].name)) for at in sorted(chosen)]


def _summary_of(variable: Variable) -> VariableSummary:
    known, name = variable.is_known, clipped(variable.name)
    missing = len(known) - int(known.sum())
    if (numbers := variable.numbers) is not None:
        first = [None if np.isnan(number) else f"{number:.15g}" for number in numbers[:FIRST_ROWS]]
        return VariableSummary(name, "numbers", len(np.unique(numbers[known])), missing, first)
    cells = variable.categories or []
    first = [cell and clipped(cell) for cell in cells[:FIRST_ROWS]]
    return VariableSummary(name, "categories", len(set(cells) - {None}), missing, first)


def _in_force(implied: Mapping[str, Any], options: object) -> dict[str, Any]:
    """Return the implied options that no job has overruled, with long lists shortened."""
    found: dict[str, Any] = {}
    for name, value in implied.items():
        chosen = getattr(options, name)
        if not isinstance(value, list | tuple):
            found |= {name: value} if value == chosen else {}
        elif value and set(value) <= set(chosen):
            found[name] = [clipped(item) if isinstance(item, str) else item for item in value[:MOST_NAMES]]
    return found

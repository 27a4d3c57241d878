"""The data field `fixed`."""

from typing import Any

import numpy as np

from proximap.constraints.fixed import Fixed
from proximap.errors import InputError
from proximap.inputs.positions import read_positions
from proximap.inputs.problem import Problem
from proximap.options import Options

WIDEST = 1e12  # Times the largest dissimilarity. Beyond it, coordinates would lose the data's digits.


def read_fixed(given: Any, problem: Problem) -> Fixed | None:
    options = problem.options
    rows = read_positions(problem.objects.rows(given, "fixed", gaps=problem.size), "fixed", problem.labels)
    if len(rows) != problem.size:
        raise InputError(
            f"`fixed` has {len(rows):,} rows for {problem.size:,} objects. Give null for each that is free.",
            field="fixed",
        )
    if (fixed := Fixed.of(rows)) is None:
        return None
    if isinstance(options, Options) and options.method == "classical":
        raise InputError(
            "method=classical takes no `fixed` points. Use method=auto, or align the map afterwards.",
            field="fixed",
        )
    if isinstance(options, Options) and (columns := rows.shape[1]) != options.dimensions:
        raise InputError(
            f"`fixed` has {columns} columns, but `dimensions` is {options.dimensions}.", field="fixed"
        )
    if options.transform == "ratio" and np.abs(fixed.positions).max() > WIDEST * problem.length:
        raise InputError(
            f"`fixed` is over {WIDEST:g} times the size of the data. Use one unit.", field="fixed"
        )
    return fixed

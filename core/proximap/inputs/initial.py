"""The data field `initial`."""

from typing import Any

from proximap.arrays import Floats
from proximap.errors import InputError
from proximap.inputs.problem import Problem, read_coordinates
from proximap.options import Options


def read_initial(given: Any, problem: Problem) -> Floats | None:
    if not isinstance(options := problem.options, Options):
        return None
    if options.method == "classical":
        raise InputError("method=classical takes no `initial` map. Use method=auto.", field="initial")
    initial = read_coordinates(given, "initial", problem)
    if initial.shape[1] != options.dimensions:
        raise InputError(
            f"`initial` has {initial.shape[1]} columns, but `dimensions` is {options.dimensions}.",
            field="initial",
        )
    return initial

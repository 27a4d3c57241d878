"""Reading the variables of data that has not been prepared, to store them or to colour a figure."""

from proximap.errors import InputError, quoted
from proximap.inputs.containers import Variable
from proximap.inputs.data import Data
from proximap.inputs.kinds import kind_of
from proximap.inputs.unpacking import unpacked
from proximap.inputs.variables import categories_of, matched_variables
from proximap.options import ReadingOptions


def variables_of(data: Data, options: ReadingOptions) -> list[Variable]:
    """Return the data's checked variables, with their values in the objects' order."""
    if data.variables is None:
        return []
    plain, objects = unpacked(data)
    return matched_variables(
        data.variables, objects, kind_of(plain).size(plain, options), options.categorical
    )


def groups_from(data: Data, options: ReadingOptions, name: str) -> list[str]:
    """Return the variable that `group_column` names, as `groups`. A missing value becomes the empty name."""
    for variable in variables_of(data, options):
        if variable.name == name:
            return [cell or "" for cell in categories_of(variable)]
    raise InputError(
        f"`group_column` is {quoted(name)}, but no variable has that name.", field="group_column"
    )

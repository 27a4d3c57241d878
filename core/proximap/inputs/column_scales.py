"""The data field `column_scales`: what `wisconsin` and `standardize` would otherwise take from the table."""

from typing import Any

from proximap.arrays import Floats
from proximap.errors import InputError
from proximap.inputs.tables import read_numbers
from proximap.options import ReadingOptions

NAME = "column_scales"


def read_column_scales(given: Any, columns: int, options: ReadingOptions) -> Floats | None:
    """Check that there is a row for each statistic that the options use, and that divisors are positive."""
    if given is None:
        return None
    scales, maxima = read_numbers(given, NAME, gaps=True), options.preprocess.count("wisconsin")
    if scales.shape != (rows := maxima + 2 * options.standardize, columns):
        raise InputError(
            f"`{NAME}` needs {rows} rows of {columns} numbers: one for each `wisconsin` step, and two for "
            "`standardize`.",
            field=NAME,
        )
    if (scales[:maxima] <= 0).any() or (scales[maxima + 1 :] <= 0).any():
        raise InputError(f"The maxima and standard deviations in `{NAME}` must be above zero.", field=NAME)
    return scales

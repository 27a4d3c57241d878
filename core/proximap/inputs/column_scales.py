"""The data field `column_scales`: column statistics for `wisconsin`, `standardize` and `gower`.

They replace the statistics that would be computed from `points`.
"""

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
    maxima += options.measure.form == "ranges"  # A row of ranges is checked as one of maxima.
    if scales.shape != (rows := maxima + 2 * options.standardize, columns):
        raise InputError(
            f"`{NAME}` needs {rows} rows of {columns} numbers: one for each `wisconsin` step, and two for "
            "`standardize` or one for `gower`.",
            field=NAME,
        )
    if (scales[:maxima] <= 0).any() or (scales[maxima + 1 :] <= 0).any():
        raise InputError(
            f"The maxima, ranges and standard deviations in `{NAME}` must be above zero.", field=NAME
        )
    return scales

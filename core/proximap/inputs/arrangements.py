"""How the values of a matrix are arranged: square, either triangle, or condensed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from proximap.arrays import Floats, Integers
from proximap.errors import InputError
from proximap.inputs.containers import Rows, objects_of
from proximap.inputs.tables import as_flat, as_table, name_of, ragged
from proximap.inputs.values import ROUNDING, recoded
from proximap.kernels.checks import spread_rows
from proximap.options import ReadingOptions
from proximap.runtime.layout import frozen
from proximap.runtime.run import Run, blocks


@dataclass(frozen=True)
class Arrangement:
    """The layout in which the dissimilarities of `size` objects were given."""

    form: Literal["square", "lower", "upper", "condensed"]
    size: int
    diagonal: bool = True
    rows_left_out: int = 0  # A lower triangle without its diagonal may start at the second object.
    diagonal_guessed: bool = False  # Whether the lack of a diagonal was inferred from the values alone.

    def square(self, given: Floats | Rows, run: Run) -> Floats:
        """Return the values as a square matrix. A square is not copied, and an absent diagonal is NaN."""
        if self.form == "square" and not isinstance(given, Rows):
            return given
        flat, starts = frozen(_flat(given)), self._starts()
        out, upper = np.empty((self.size, self.size)), self.form != "lower"
        run.map(lambda rows: spread_rows(flat, starts, upper, *rows, out), blocks(self.size, self.size))
        np.fill_diagonal(out, flat[starts + np.arange(self.size)] if self.diagonal else np.nan)
        return out

    def fault(self, field: str, i: int, j: int, labels: Sequence[str] | None, fault: str) -> InputError:
        """Return an error about the pair (i, j) that names its cell in the given layout."""
        if self.form != "square":
            i, j = sorted((i, j), reverse=self.form == "lower")
        names = name_of(i, labels) + (" with itself" if i == j else f" and {name_of(j, labels)}")
        if self.form == "condensed":
            index = int(self._starts()[i] + j)
            return InputError(f"`{field}`[{index}] ({names}) {fault}", field=field, cell=(index, 0))
        cell = (i - self.rows_left_out, j - (i + (not self.diagonal) if self.form == "upper" else 0))
        return InputError(f"`{field}`[{cell[0]}][{cell[1]}] ({names}) {fault}", field=field, cell=cell)

    def _starts(self) -> Integers:
        """Return for each row the index that its column 0 has, or would have, among the flat values."""
        rows, extra = np.arange(self.size), int(self.diagonal)
        if self.form == "lower":
            return rows * (rows - 1) // 2 + extra * rows
        return rows * self.size - rows * (rows + 1) // 2 - (1 - extra) * (rows + 1)


def read_condensed(given: Any, options: ReadingOptions) -> tuple[Floats, Arrangement]:
    if options.triangle:
        raise InputError(
            "`triangle` does not apply to `condensed`, which has each pair once, in the order of scipy's "
            "`pdist`. Leave it out.",
            field="triangle",
        )
    flat = as_flat(given, "condensed")
    size = objects_of(len(flat))
    if (pairs := size * (size - 1) // 2) != len(flat):
        raise InputError(
            f"`condensed` has {len(flat)} values, but {size} objects have {pairs} pairs and {size + 1} have "
            f"{pairs + size}.",
            field="condensed",
        )
    return flat, Arrangement("condensed", size, diagonal=False)


def read_rows(given: Any, labelled: int | None, options: ReadingOptions) -> tuple[Floats | Rows, Arrangement]:
    """Read `distances`, and work out whether it is a square or a triangle, with or without a diagonal."""
    table = as_table(given, "distances")
    if not (count := len(table.lengths if isinstance(table, Rows) else table)):
        raise InputError("`distances` has no rows.", field="distances")
    if count > 1 and not isinstance(table, Rows):
        if table.shape[1] != count:
            raise InputError(
                f"`distances` has {count} rows of {table.shape[1]} values, which is neither square nor a "
                "triangle. Rows of features are `points` (for a file, input=points).",
                field="distances",
            )
        return table, Arrangement("square", count)
    lengths, rising = _lengths(table), np.arange(count)
    patterns = [np.full(count, count), rising + 1, rising, rising[::-1] + 1, rising[::-1]]
    expected = max(patterns, key=lambda pattern: (pattern == lengths).sum())
    if (expected != lengths).any():
        raise ragged(Rows(_flat(table), lengths), expected, "distances")
    form: Literal["lower", "upper"] = "lower" if lengths[0] <= lengths[-1] else "upper"
    if options.triangle not in (None, form) and count > 1:
        raise InputError(
            f"`distances` has only the {form} triangle, so triangle={options.triangle} leaves nothing. "
            "Leave `triangle` out.",
            field="triangle",
        )
    if not lengths.all():
        return table, Arrangement(form, count, diagonal=False)
    guessed = False
    if options.diagonal is not None:
        diagonal = options.diagonal
    elif labelled in (count, count + 1):
        diagonal = labelled == count
    elif options.ignore_diagonal:
        diagonal = True
    else:
        ends = np.cumsum(lengths)
        diagonal = _is_diagonal(_flat(table), ends - 1 if form == "lower" else ends - lengths, options)
        guessed = not diagonal
    return table, Arrangement(
        form, count + (not diagonal), diagonal, int(form == "lower" and not diagonal), guessed
    )


def read_alike(given: Any, field: str, model: Floats | Rows) -> Floats | Rows:
    """Read a second table, such as the weights, and refuse it unless it has the shape of `model`."""
    flat = not isinstance(model, Rows) and model.ndim == 1
    table = as_flat(given, field) if flat else as_table(given, field)
    if not np.array_equal(_lengths(table), _lengths(model)):
        raise InputError(f"`{field}` must have the shape of the data; for `points`, square.", field=field)
    return table


def _is_diagonal(flat: Floats, places: Integers, options: ReadingOptions) -> bool:
    """Return whether the values at `places` would all be dissimilarities of zero, as a diagonal's are."""
    flat = recoded(flat, options)
    edge, largest = flat[places], np.nan_to_num(np.fmax.reduce(flat), posinf=0)
    ceilings = {"correlation": 1.0, "complement": options.similarity_max or largest}
    itself = ceilings.get(options.similarity or "none", 0.0)
    with np.errstate(invalid="ignore", over="ignore"):
        return not (np.abs(edge - itself) > ROUNDING * abs(largest)).any()


def _lengths(table: Floats | Rows) -> Integers:
    return table.lengths if isinstance(table, Rows) else np.full(table.shape[:-1], table.shape[-1])


def _flat(table: Floats | Rows) -> Floats:
    return table.values if isinstance(table, Rows) else table.ravel()

"""Checking the new objects."""

import dataclasses
from typing import Any, Literal, NamedTuple

import numpy as np

from proximap.arrays import Floats, Integers
from proximap.declaring import Declared, option
from proximap.errors import InputError
from proximap.inputs import values as rules
from proximap.inputs.box import check_sides
from proximap.inputs.labelled import Keys, is_sparse_matrix, labelled
from proximap.inputs.matching import Objects
from proximap.inputs.names import check_count, read_names
from proximap.inputs.pair_forms import is_pair_list
from proximap.inputs.points import (
    check_counts,
    check_points,
    notices_of_shallow_rows,
    read_gaps,
    rows_without_distance,
)
from proximap.inputs.tables import as_flat, checked_numbers, refuse_cell
from proximap.options import ReadingOptions
from proximap.pairs.cloud import Cloud
from proximap.projection import columns
from proximap.projection.faults import Faults, set_aside, with_stand_ins
from proximap.projection.fixed_map import FixedMap
from proximap.results import Notice

AS_POINTS = " Rows of features are `points` (for a file, input=points)."
NO_PAIRS = (
    "A projection takes no list of pairs. Give `distances` a row for each new object and a column for each "
    "mapped one, with gaps for the pairs that are not known. Or map all the pairs again, with the mapped "
    "objects as `fixed` or `fixed_from_job`."
)
READING = ("missing_values", "negatives", "similarity", "similarity_max", "edge_values")
UNSAID = (
    "The map's edges are strengths, and `distances` could be either. Set edge_values=strength if they are "
    "strengths too, or edge_values=length if they are lengths, which are 1 / strength."
)


@dataclasses.dataclass(frozen=True, kw_only=True)
class PlacingOptions(Declared):
    """How new objects are placed. Left out, each is the map's own."""

    loss: Literal["squared", "robust"] | None = option(
        None, "`robust` keeps a few bad distances from moving a new object. By default the map's own."
    )
    loss_scale: float | None = option(
        None,
        "The c of loss=robust, in the map's unit. By default the map's own, or else it is estimated for each "
        "new object.",
        gt=0,
    )
    box_min: tuple[float | None, ...] = option(
        (),
        "For each axis the lowest coordinate, or null for no limit. By default the map's own.",
        ordered=True,
    )
    box_max: tuple[float | None, ...] = option(
        (),
        "For each axis the highest coordinate, or null for no limit. By default the map's own.",
        ordered=True,
    )


# With the reading options that apply to new objects' `distances`. Left out, each is the map's own too.
ProjectionOptions: type[Declared] = dataclasses.make_dataclass(
    "ProjectionOptions",
    [
        (line.name, line.type, dataclasses.field(default=line.default, metadata=line.metadata))
        for line in dataclasses.fields(ReadingOptions)
        if line.name in READING
    ],
    bases=(PlacingOptions,),
    frozen=True,
    kw_only=True,
)


class Given(NamedTuple):
    """The new objects, as the caller sent them."""

    table: Any
    weights: Any = None
    labels: Any = None
    features: Any = None


class NewObjects(NamedTuple):
    table: Floats  # A row of dissimilarities or of features for each.
    weights: Floats | None  # A row for each, and a column for each mapped object. Zero for a pair left out.
    labels: list[str] | None
    notices: list[Notice]
    unusable: Integers | None = None  # The rows of features that have no distance to any other.
    faults: Faults | None = None  # The rows with a value that is not allowed.


def chosen_options(given: dict[str, Any]) -> dict[str, Any]:
    """Parse the `ProjectionOptions`, and return those that are set."""
    options = vars(ProjectionOptions.parse(given))
    return {name: value for name, value in options.items() if value not in (None, ())}


def placed_as(chosen: dict[str, Any], fixed: FixedMap) -> FixedMap:
    """Return the map with the chosen `PlacingOptions` in place of its own."""
    if not (changes := {name: value for name, value in chosen.items() if name not in READING}):
        return fixed
    if fixed.options.method == "classical" and changes != {"loss": "squared"}:
        name = min(changes)
        raise InputError(
            f"A classical map places new objects by a formula, which takes no `{name}`. Leave it out, or "
            "send the map's bare `coordinates`.",
            field=name,
        )
    if fixed.options.constraint and (name := min(changes.keys() & {"box_min", "box_max"}, default="")):
        raise InputError(f"New objects stay on the map's sphere, so they take no `{name}`.", field=name)
    if fixed.options.keep_neighbours and changes.get("loss") == "robust":
        message = "On a map of `keep_neighbours`, new objects go to their nearest, and take no loss=robust."
        raise InputError(message, field="loss")
    changes.setdefault("loss_scale", None)  # The map's own would not go with loss=squared.
    options = dataclasses.replace(fixed.options, **changes)
    check_sides(options, fixed.coordinates.shape[1])
    scale = (options.loss_scale or fixed.loss_scale) if options.loss == "robust" else None
    return dataclasses.replace(fixed, options=options, loss_scale=scale)


def read_distances(new: Given, chosen: dict[str, Any], fixed: FixedMap) -> NewObjects:
    chosen = {name: value for name, value in chosen.items() if name in READING}
    if fixed.options.edge_values == "strength" and "edge_values" not in chosen:
        raise InputError(UNSAID, field="edge_values")
    if chosen.get("similarity", "complement") != "complement":
        chosen = {"similarity_max": None} | chosen
    try:
        table, flat = _read_columns(new.table, "distances", fixed)
    except InputError:
        if is_pair_list(new.table):
            raise InputError(NO_PAIRS, field="distances") from None
        raise
    found = None if flat else labelled(new.table, "distances")
    labels = _read_labels(new.labels, found.rows if found else None, len(table))
    weights = _read_weights(new.weights, new.table, len(table), fixed)
    if weights is not None:  # Before any check, so that the value of a pair with weight 0 is ignored.
        table = np.where(weights == 0, np.nan, table)
    reading = dataclasses.replace(fixed.options, **chosen)

    def dissimilarities(rows: Floats) -> Floats:
        return rules.as_dissimilarities(
            checked_numbers(rows, "distances", None, gaps=True), "distances", reading
        )

    table, faults = set_aside(table, dissimilarities)
    table = dissimilarities(table)
    if faults:  # A stand-in's pairs need not be those that this row has weights for.
        table[faults.rows] = np.nan
    known = ~np.isnan(table) if np.isnan(table.min()) else None
    if known is not None and fixed.options.method == "classical" and not fixed.options.fills_pairs:
        table = _whole_rows(table, known)
    return NewObjects(table, _weights_of_known(weights, known), labels, [], faults=faults)


def _whole_rows(table: Floats, known: np.ndarray) -> Floats:
    """Blank each row that has a gap, since Gower's formula cannot place it. Refuse if all rows have one."""
    if not (is_whole := known.all(axis=1, keepdims=True)).any():
        fault = "is missing, but a classical map needs every distance of a new object."
        refuse_cell(np.where(known.any(axis=1, keepdims=True), table, 0), np.isnan, "distances", fault)
    return np.where(is_whole, table, np.nan)


def read_points(new: Given, cloud: Cloud, features: list[str] | None, fixed: FixedMap) -> NewObjects:
    """Read and check new rows of features. `features` name the columns of the mapped points."""
    given, rows, names = columns.read_table(new.table, new.features, cloud)
    labels = _read_labels(new.labels, rows, len(given))
    given, unreadable = set_aside(
        given, lambda rows: read_gaps(checked_numbers(rows, "points", None, gaps=True), None, cloud.options)
    )
    given = read_gaps(given, None, cloud.options)
    points, places, notices = columns.matched(given, names, features, cloud)
    unusable = rows_without_distance(points, cloud.options)
    if 0 < len(unusable) < len(points):  # Any usable row can stand in for them, as they get no position.
        points = with_stand_ins(points, unusable)

    def check(rows: Floats) -> None:
        named = labels if len(rows) == len(points) else None
        try:
            check_counts(rows, named, cloud.options)
            check_points(cloud, rows, named)
        except InputError as error:
            raise _in_given_column(error, places) from None

    points, faults = set_aside(points, check)
    if unreadable:
        faults = unreadable._replace(rows=np.union1d(unreadable.rows, (faults or unreadable).rows))
    weights = _weights_of_known(_read_weights(new.weights, new.table, len(points), fixed), None)
    placed = np.delete(np.arange(len(points)), np.append(unusable, faults.rows if faults else unusable))
    notices += notices_of_shallow_rows(cloud, points, labels, placed)
    return NewObjects(points, weights, labels, notices, unusable, faults)


def _in_given_column(error: InputError, places: Integers) -> InputError:
    """Restate an error about a cell of the matched table as one about the cell that the caller sent."""
    if error.cell is None:
        return error
    row, column = error.cell[0], max(int(places[error.cell[1]]), 0)
    message = str(error).replace(f"[{row}][{error.cell[1]}]", f"[{row}][{column}]", 1)
    return type(error)(message, field=error.field, cell=(row, column))


def _read_labels(given: Any, rows: Keys | None, count: int) -> list[str] | None:
    """Return the new objects' names: those that were given, else those of their table's rows."""
    if given is None:
        return rows if isinstance(rows, list) else None
    labels = read_names(given, "labels")
    check_count(labels, "labels", count)
    return labels


def _read_columns(given: Any, field: str, fixed: FixedMap) -> tuple[Floats, bool]:
    """Read a table with a column for each mapped object. Also return whether it was given as one flat row."""
    size = len(fixed.coordinates)
    if is_sparse_matrix(given):  # As in a list of pairs, what is not stored is missing, or weighs nothing.
        stored, given = given.tocoo(), np.full(given.shape, np.nan if field == "distances" else 0.0)
        given[stored.coords] = stored.data
    hint = AS_POINTS if field == "distances" else ""
    try:
        given = Objects(fixed.labels).columns(given, field, size)
    except InputError as error:
        raise InputError(f"{error}{hint}", field=error.field, cell=error.cell) from None
    is_list = isinstance(given, list | tuple)
    flat = not any(map(np.iterable, given[:1])) if is_list else getattr(given, "ndim", None) == 1
    table = columns.read_rows(as_flat(given, field)[None] if flat else given, field)
    if table.shape[1] != size:
        raise InputError(
            f"`{field}` has {table.shape[1]} columns, but needs one for each of the {size} mapped objects."
            + hint,
            field=field,
        )
    return table, flat


def _read_weights(given: Any, new: Any, count: int, fixed: FixedMap) -> Floats | None:
    if given is None:
        return None
    if fixed.options.method == "classical":
        raise InputError("A classical map takes no `weights`. Leave them out.", field="weights")
    found, named = labelled(given, "weights"), labelled(new, "distances")
    if found and named and found.columns and named.columns:  # Both name the new objects too.
        given = dataclasses.replace(found, values=Objects(index=named.rows).rows(found, "weights"))
    weights, flat = _read_columns(given, "weights", fixed)
    checked_numbers(weights, "weights", None, gaps=True)
    if not flat and len(weights) != count:
        raise InputError(
            f"`weights` has {len(weights)} rows for {count} new objects. Give one each, or a flat list.",
            field="weights",
        )
    refuse_cell(weights, lambda block: block < 0, "weights", rules.NEGATIVE_WEIGHT)
    return np.broadcast_to(weights, (count, weights.shape[1]))


def _weights_of_known(weights: Floats | None, known: Any) -> Floats | None:
    if weights is not None:
        weights = weights if known is None else np.where(known, weights, 0)
        refuse_cell(weights, np.isnan, "weights", rules.NO_WEIGHT)
    return weights

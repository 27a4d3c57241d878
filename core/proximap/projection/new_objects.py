"""Checking the new objects."""

import dataclasses
from typing import Any, NamedTuple

import numpy as np

from proximap.arrays import Floats
from proximap.errors import InputError
from proximap.inputs import values as rules
from proximap.inputs.labelled import Keys, densified, is_sparse_matrix, labelled
from proximap.inputs.matching import Objects, places_of, taken
from proximap.inputs.points import check_counts, check_points
from proximap.inputs.tables import as_flat, read_numbers, refuse_cell
from proximap.options import Declared, ReadingOptions
from proximap.pairs.cloud import Cloud
from proximap.projection.fixed_map import FixedMap
from proximap.results import Notice
from proximap.solvers.orientation import spans

# The reading options that apply to new objects' `distances`. Left out, each is the map's own.
ValueOptions: type[Declared] = dataclasses.make_dataclass(
    "ValueOptions",
    [
        (option.name, option.type, dataclasses.field(default=option.default, metadata=option.metadata))
        for option in dataclasses.fields(ReadingOptions)
        if option.name in ("missing_values", "negatives", "similarity", "similarity_max")
    ],
    bases=(Declared,),
    frozen=True,
    kw_only=True,
)


class NewObjects(NamedTuple):
    table: Floats  # A row of dissimilarities or of features for each.
    weights: Floats | None  # A row for each, and a column for each mapped object. Zero for a pair left out.
    notices: list[Notice]


def chosen_options(given: dict[str, Any]) -> dict[str, Any]:
    """Those of the `ValueOptions` that are set."""
    return {name: value for name, value in vars(ValueOptions.parse(given)).items() if value not in (None, ())}


def read_distances(given: Any, given_weights: Any, chosen: dict[str, Any], fixed: FixedMap) -> NewObjects:
    if chosen.get("similarity", "complement") != "complement":
        chosen = {"similarity_max": None} | chosen
    table, _ = _read_columns(given, "distances", fixed)
    weights = _read_weights(given_weights, given, len(table), fixed)
    if weights is not None:  # Before any check, so that the value of a pair with weight 0 is ignored.
        table = np.where(weights == 0, np.nan, table)
    table = rules.as_dissimilarities(table, "distances", dataclasses.replace(fixed.options, **chosen))
    if not np.isnan(table.min()):
        return NewObjects(table, _weights_of_known(weights, None), [])
    known = ~np.isnan(table)
    if fixed.options.method == "classical":
        fault = "is missing, but a classical map needs every distance of a new object."
        refuse_cell(table, np.isnan, "distances", fault)
    weights = _weights_of_known(weights, known)
    return NewObjects(table, weights, _check_gaps(known, "distances", fixed.coordinates))


def read_points(
    given: Any, given_weights: Any, cloud: Cloud, features: Keys | None, fixed: FixedMap
) -> NewObjects:
    """`features` name the columns of the mapped points, if those were a DataFrame."""
    found = labelled(given, "points")
    table = densified(given) if found is None else found.values
    if found and found.columns:
        table = taken(table, places_of(found.columns, features, "points", part="column"), 1)
    points = read_numbers(table, "points")
    if points.shape[1] != cloud.points.shape[1]:
        raise InputError(
            f"`points` has {points.shape[1]} features, but the mapped objects have {cloud.points.shape[1]}.",
            field="points",
        )
    check_counts(points, None, cloud.options)
    check_points(cloud, points, None)
    weights = _weights_of_known(_read_weights(given_weights, given, len(points), fixed), None)
    if weights is None or weights.all():
        return NewObjects(points, weights, [])
    return NewObjects(points, weights, _check_gaps(weights > 0, "weights", fixed.coordinates))


def _read_columns(given: Any, field: str, fixed: FixedMap) -> tuple[Floats, bool]:
    """A table with a column for each mapped object, and whether it was given as one flat row."""
    size = len(fixed.coordinates)
    if is_sparse_matrix(given):  # As in a list of pairs, what is not stored is missing, or weighs nothing.
        stored, given = given.tocoo(), np.full(given.shape, np.nan if field == "distances" else 0.0)
        given[stored.coords] = stored.data
    given = Objects(fixed.labels).columns(given, field, size)
    is_list = isinstance(given, list | tuple)
    flat = not any(map(np.iterable, given[:1])) if is_list else getattr(given, "ndim", None) == 1
    table = read_numbers(as_flat(given, field)[None] if flat else given, field, gaps=True)
    if table.shape[1] != size:
        raise InputError(
            f"`{field}` has {table.shape[1]} columns, but needs one for each of the {size} mapped objects.",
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


def _check_gaps(known: Any, field: str, mapped: Floats) -> list[Notice]:
    counts, dimensions = known.sum(axis=1), mapped.shape[1]
    if not counts.all():
        row = int(counts.argmin())
        raise InputError(
            f"`{field}`[{row}][0] is missing or has weight zero, as has its whole row.",
            field=field,
            cell=(row, 0),
        )
    message = f"{known.size - counts.sum()} distances are missing or have weight zero, and were left out."
    notices = [Notice("missing_pairs", message)]
    # The first few known objects usually span the map already, and are cheaper to test than all.
    loose = [
        row
        for row in np.flatnonzero(counts < len(mapped))
        if not (spans(mapped[(own := np.flatnonzero(known[row]))[: 4 * dimensions]]) or spans(mapped[own]))
    ]
    if loose:
        message = (
            f"The known objects of {len(loose)} new ones, such as row {loose[0]}, do not span {dimensions} "
            "dimensions, so a mirror image of the position fits as well."
        )
        notices.append(Notice("mirror_ambiguous", message))
    return notices

"""Matching the columns of new points to those of the mapped points."""

from typing import Any

import numpy as np

from proximap.arrays import Floats, Integers, Reals
from proximap.errors import InputError, quoted
from proximap.inputs.categories import codes_of
from proximap.inputs.features import check_features, named_columns
from proximap.inputs.frames import labelled_points
from proximap.inputs.geography import latitude_column
from proximap.inputs.labelled import Keys, densified, labelled
from proximap.inputs.matching import ABSENT, places_of
from proximap.inputs.tables import as_table, read_numbers
from proximap.options import ReadingOptions
from proximap.pairs.cloud import Cloud
from proximap.results import Notice

UNNAMED = (
    "The mapped points' columns have no names, so the new columns were taken in their order. To match them "
    "by name, make the map with `features`."
)


def read_rows(given: Any, field: str) -> Floats:
    """Read rows of one length, without a check of their values. Refuse a ragged or empty table."""
    table = as_table(given, field)
    return table if isinstance(table, np.ndarray) and table.size else read_numbers(table, field)


def read_table(given: Any, features: Any, cloud: Cloud) -> tuple[Floats, Keys | None, Keys | None]:
    """Return the new points as they were given, and the names of their rows and columns."""
    table, rows, columns = densified(given), None, None
    takes_categories = cloud.options.measure.takes_categories
    if found := labelled_points(given)[0] if takes_categories else labelled(given, "points"):
        table, rows, columns = found.values, found.rows, found.columns
        if table.ndim == 1:  # A Series or a mapping is one point.
            table, rows, columns = table[None], None, found.rows
            if takes_categories and table.dtype == object:
                table = [
                    [codes_of([cell or None])[0] if isinstance(cell, str) else cell for cell in table[0]]
                ]
        elif not found.is_ordered and are_counts(cloud.options) and not cloud.options.skips_gaps:
            # Mappings of counts leave out their zeros.
            table = np.where(np.isnan(table), 0, table)
    table, columns = named_columns(table, columns, features)
    points = read_rows(table, "points")
    check_features(columns, points.shape[1])
    return points, rows, columns


def are_counts(options: ReadingOptions) -> bool:
    return bool(options.preprocess) or options.measure.is_for_counts


def column_places(own: Keys | None, mapped: list[str] | None, cloud: Cloud) -> Integers | None:
    """Return each mapped feature's index among the new columns, or None if they match by position."""
    if not isinstance(own, list):
        return None if own is None else places_of(own, mapped, "points", part="column")
    if mapped is None or (cloud.options.measure.takes_degrees and not set(own) >= set(mapped)):
        is_swapped = cloud.options.measure.takes_degrees and latitude_column(own) != cloud.latitude
        return np.array([1, 0]) if is_swapped and len(own) == 2 else None
    if set(own).isdisjoint(mapped):
        raise InputError(
            f"No feature of `points`, such as {quoted(own[0])}, is one of the mapped objects', such as "
            f"{quoted(mapped[0])}. Give the columns the same names, or none.",
            field="points",
        )
    return places_of(own, mapped, "points", gaps=are_counts(cloud.options), part="column")


def matched(
    points: Floats, own: Keys | None, mapped: list[str] | None, cloud: Cloud
) -> tuple[Floats, Integers, list[Notice]]:
    """Arrange the new points' columns as the mapped features, followed by any new features that count.

    Return that table, the column of `points` that each of its columns came from, and any warnings.
    """
    width, options = cloud.points.shape[1], cloud.options
    if (places := column_places(own, mapped, cloud)) is None:
        if points.shape[1] != width:
            message = f"`points` has {points.shape[1]} features, but the mapped objects have {width}."
            raise InputError(message, field="points")
        is_unchecked = isinstance(own, list) and mapped is None and not options.measure.takes_degrees
        return points, np.arange(width), [Notice("unmatched_features", UNNAMED)] if is_unchecked else []
    notices = []
    if are_counts(options):
        unknown = np.setdiff1d(np.flatnonzero(points.any(axis=0)), places)
        notices = _notices_of_unknown(points, unknown, own or [], options)
        places = np.concatenate([places, unknown]) if _takes_new_features(options) else places
    table = np.take(points, places, axis=1)
    table[:, places == ABSENT] = 0
    return table, places, notices


def folded(rows: Reals, width: int, options: ReadingOptions) -> Floats:
    """Return the rows with their features after the first `width` replaced by one column, their norm.

    The mapped objects are zero in all of those, so the one column gives the same distances.
    """
    norm = options.p or options.measure.norm
    others = np.linalg.norm(rows[..., width:].astype(np.float64), norm, axis=-1, keepdims=True)
    return np.concatenate([rows[..., :width], others], axis=-1)


def _takes_new_features(options: ReadingOptions) -> bool:
    """Say whether features that only the new points have can count towards their distances.

    A further column of zeros must have left the map as it is, and must have a scale in new rows.
    """
    by_column = options.standardize or not {"clr", "wisconsin"}.isdisjoint(options.preprocess)
    return options.measure.norm is not None and not by_column and not options.skips_gaps


def _notices_of_unknown(
    points: Floats, unknown: Integers, names: Keys, options: ReadingOptions
) -> list[Notice]:
    """Return a warning if features that the map lacks cannot be used, or hold half of the new counts.

    New samples often have a few new taxa. Very many suggest that the two tables name them differently.
    """
    counted = _takes_new_features(options)
    share = np.abs(points[:, unknown]).sum() / (np.abs(points).sum() or 1)
    if not len(unknown) or (counted and share < 0.5):
        return []
    fate = "The mapped objects count as zero in them." if counted else "These options cannot use them."
    message = (
        f"{len(unknown):,} features of `points`, such as {quoted(names[unknown[0]])}, are not among the "
        f"mapped objects', and hold {share:.1%} of the new counts. {fate}"
    )
    return [Notice("unmatched_features", message)]

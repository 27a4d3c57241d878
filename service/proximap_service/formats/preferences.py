"""A table of preferences is read as one of features: its rows are the raters, and its columns the objects."""

from dataclasses import replace

from proximap import Data
from proximap_service.formats.options import FileOptions, Purpose
from proximap_service.formats.result import FileData


def as_for_points(options: FileOptions) -> FileOptions:
    """Return the options under which a reader of features reads preferences."""
    turned = replace(options, input="points", objects_in="columns" if options.objects_in == "rows" else None)
    return turned.for_purpose(Purpose(is_preferences=True))


def as_preferences(found: FileData) -> FileData:
    """Return a table that was read as features with its rows as raters and its columns as objects."""
    table = found.data
    if table.points is None:  # An .npz names its own fields.
        return found
    names = table.features or found.features
    data = Data(preferences=table.points, labels=names, rater_labels=table.labels, weights=table.weights)
    kind = found.format.replace("points", "preferences")
    return replace(found, data=data, features=None, implied={}, format=kind).with_roles({"group": "ignored"})

"""The map that new objects are placed on, from a result, its JSON, or bare coordinates."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from proximap.arrays import Floats, Integers
from proximap.errors import InputError
from proximap.inputs.derived import derived
from proximap.inputs.labelled import labelled
from proximap.inputs.names import read_names
from proximap.inputs.problem import Problem, read_coordinates
from proximap.inputs.tables import LARGEST, as_flat, as_whole, read_map
from proximap.inputs.tasks import model_of, sample_of
from proximap.objectives.paths import ALL_PATHS
from proximap.objectives.stress import evaluation_of
from proximap.options import Options
from proximap.projection.gower import gower_offset
from proximap.results import Embedding, FittedTransform
from proximap.runtime.run import Run

WHOLE = "Send the whole result as it was returned, or its job as `from_job`."
OF_SOURCES = (
    "A map of several `sources` takes no new objects, as each source has its own unit and transform. Add "
    "them to the sources that know them, with null in the others, and map again."
)
NO_PROJECTION = (
    "A map of `preferences` has no distances between objects to project by. To place new raters on it, map "
    "their `preferences` with its objects as `fixed` or `fixed_from_job`."
)
# Those that a map and its `source` must agree on.
SHARED_OPTIONS = (
    "metric",
    "preprocess",
    "standardize",
    "max_distance",
    "neighbours",
    "shortest_paths",
    "missing_distance",
    "transform",
    "ties",
    "weighting",
)


@dataclass(frozen=True)
class FixedMap:
    """The fields of an `Embedding` that a projection reads."""

    coordinates: Floats
    options: Options
    labels: list[str] | None = None
    additive_constant: float | None = None
    gower_offset: Floats | None = None
    fitted_transform: FittedTransform | None = None
    normalized_stress: float = 0.0
    at_minimum: bool = True  # False if the solve did not converge, or mapped only a sample.
    loss_scale: float | None = None  # The c of loss=robust, in the map's unit.
    components: Integers | None = None  # Of a graph that has several.


def missing_part(mapped: Embedding | FixedMap) -> str | None:
    """The field that a projection needs and this result lacks, as one stored by release 0.1.0 may."""
    if mapped.options.method == "classical" and mapped.gower_offset is None:
        return "gower_offset"
    if mapped.options.transform != "ratio" and mapped.fitted_transform is None:
        return "fitted_transform"
    return None


def read_fixed_map(given: Any, source: Problem | None, constant: float | None, run: Run) -> FixedMap:
    """What `given` lacks is worked out from its `source`. Bare coordinates without one are a ratio map."""
    if source and source.sources:
        raise InputError(OF_SOURCES, field="embedding")
    if isinstance(given, Embedding) or (isinstance(given, Mapping) and not _is_by_label(given)):
        fixed = _read_result(_fields_of(given))
    elif source:
        coordinates, options = read_coordinates(given, "coordinates", source), Options(**vars(source.options))
        fixed = FixedMap(coordinates, options, source.labels, constant, at_minimum=not sample_of(source))
        fixed = replace(fixed, loss_scale=options.loss_scale, components=source.components)
    else:
        found = labelled(given, "coordinates")
        labels = found.rows if found and isinstance(found.rows, list) else None
        fixed = FixedMap(read_map(found.values if found else given, "coordinates"), Options(), labels)
    if fixed.options.correction and fixed.additive_constant is None:
        raise InputError(f"A corrected map needs its `additive_constant`. {WHOLE}", field="embedding")
    if fixed.options.loss == "robust" and fixed.loss_scale is None:
        raise InputError(f"A map with loss=robust needs its `outliers.scale`. {WHOLE}", field="embedding")
    if source:
        _check_source(fixed, source)
    _check_graph(fixed, source)
    if not (part := missing_part(fixed)):
        return fixed
    if not source:
        raise InputError(
            f"`embedding` lacks `{part}`, which its options call for. {WHOLE}", field="embedding"
        )
    coordinates, options, source = fixed.coordinates, fixed.options, derived(source, run)
    if part == "gower_offset":
        offset = gower_offset(source, coordinates, options, fixed.additive_constant, run)
        return replace(fixed, gower_offset=offset)
    model = model_of(source, run)
    stress = evaluation_of(model.objective, coordinates, run).stress
    return replace(fixed, fitted_transform=model.curve(coordinates), normalized_stress=stress.normalized)


def _check_graph(fixed: FixedMap, source: Problem | None) -> None:
    """Refuse a map of paths that has no one formula or transform for all its objects."""
    options = fixed.options
    if not options.shortest_paths or not (part := missing_part(fixed)):
        return
    if source is None or source.network or (source.cloud and source.size > ALL_PATHS):
        feature = "method=classical" if part == "gower_offset" else f"transform={options.transform}"
        raise InputError(
            f"This map has no `{part}`: with {feature}, a graph of several components or of over "
            f"{ALL_PATHS:,} objects has none. Map it with the default method and transform.",
            field="embedding",
        )


def _is_by_label(given: Mapping[Any, Any]) -> bool:
    """Whether a mapping goes from labels to positions, rather than being a result's JSON."""
    return bool(given) and not {"coordinates", "options"}.intersection(given)


def _check_source(fixed: FixedMap, source: Problem) -> None:
    read_coordinates(fixed.coordinates, "coordinates", source)
    if fixed.labels and source.labels and fixed.labels != source.labels:
        raise InputError("`source` has other objects than the map, or another order.", field="source")
    for name in SHARED_OPTIONS:
        if getattr(source.options, name) != getattr(fixed.options, name):
            raise InputError(f"`source` has another `{name}` than the map was made with.", field="source")


def _read_result(result: Mapping[str, Any]) -> FixedMap:
    if result.get("raters") is not None:
        raise InputError(NO_PROJECTION, field="embedding")
    if result.get("sources"):
        raise InputError(OF_SOURCES, field="embedding")
    if result.get("coordinates") is None or not isinstance(given := result.get("options"), Mapping | Options):
        raise InputError(f"`embedding` needs `coordinates` and `options`. {WHOLE}", field="embedding")
    try:
        options = given if isinstance(given, Options) else Options.parse(given)
    except InputError as error:
        raise InputError(f"In `embedding.options`: {error}", field="embedding.options") from None
    coordinates = read_map(result["coordinates"], "embedding.coordinates")
    size, dimensions = coordinates.shape
    labels = read_names(result.get("labels"), "embedding.labels")
    if labels is not None and not len(set(labels)) == len(labels) == size:
        raise _damaged("labels", f"{size} different names, one for each row of its `coordinates`")
    if options.origin is not None and options.origin >= size:
        raise _damaged("options.origin", f"below {size}, the number of objects")
    constant, offset, curve = map(result.get, ("additive_constant", "gower_offset", "fitted_transform"))
    stress = _fields_of(result.get("stress"))
    return FixedMap(
        coordinates,
        options,
        labels,
        None if constant is None else float(_read_vector([constant], "additive_constant")[0]),
        None if offset is None else _read_vector(offset, "gower_offset", dimensions),
        None if curve is None or options.transform == "ratio" else _read_curve(curve),
        abs(float(_read_vector([stress.get("normalized") or 0], "stress.normalized")[0])),
        result.get("converged") is not False and not stress.get("sampled_pairs"),
        _read_loss_scale(result.get("outliers"), options),
        _read_components(result.get("components"), size),
    )


def _read_components(given: Any, size: int) -> Integers | None:
    if given is None or not (components := _read_vector(given, "components", size)).any():
        return None
    return as_whole(components, "embedding.components")


def _read_loss_scale(outliers: Any, options: Options) -> float | None:
    if options.loss != "robust" or (scale := _fields_of(outliers).get("scale")) is None:
        return options.loss_scale
    if (scale := _read_vector([scale], "outliers.scale")[0]) <= 0:
        raise _damaged("outliers.scale", "above zero")
    return float(scale)


def _fields_of(given: Any) -> Mapping[str, Any]:
    """The fields of a result or of one of its parts, whether it is a dataclass or JSON."""
    return given if isinstance(given, Mapping) else getattr(given, "__dict__", {})


def _read_curve(given: Any) -> FittedTransform:
    lists = _fields_of(given)
    values = _read_vector(lists.get("dissimilarity"), "fitted_transform.dissimilarity")
    disparities = _read_vector(lists.get("disparity"), "fitted_transform.disparity", len(values))
    if values[0] < 0 or not values[-1] or (np.diff(values) < 0).any():
        raise _damaged("fitted_transform.dissimilarity", "in rising order, from zero or more")
    return FittedTransform(values, disparities)


def _read_vector(given: Any, name: str, count: int | None = None) -> Floats:
    vector = as_flat(given, f"embedding.{name}")
    if not len(vector) or not (np.abs(vector) <= LARGEST**2).all():
        raise _damaged(name, "finite numbers")
    if count is not None and len(vector) != count:
        raise _damaged(name, f"{count} numbers")
    return vector


def _damaged(name: str, wanted: str) -> InputError:
    return InputError(f"`embedding.{name}` must be {wanted}. {WHOLE}", field=f"embedding.{name}")

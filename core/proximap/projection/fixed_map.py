"""The map that new objects are placed on, from a result, its JSON, or bare coordinates."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

import numpy as np

from proximap.arrays import Floats, Integers
from proximap.errors import InputError
from proximap.inputs.data import Data
from proximap.inputs.derived import derived
from proximap.inputs.kinds import kind_of
from proximap.inputs.labelled import is_frame, labelled
from proximap.inputs.names import read_names
from proximap.inputs.preparing import prepare
from proximap.inputs.problem import Problem, read_coordinates
from proximap.inputs.tables import LARGEST, as_flat, as_whole, read_map
from proximap.inputs.tasks import model_of, sample_of
from proximap.objectives.stress import evaluation_of, in_map_units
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
MADE_OF_TERMS = (
    "On a map that is made of `terms`, an object's place follows from its variables, and not from distances. "
    "Multiply its columns, less the mapped objects' means, by `constraint.coefficients`."
)
# The options that a map and its `source` must agree on.
SHARED_OPTIONS = (
    "metric",
    "preprocess",
    "standardize",
    "gaps",
    "max_distance",
    "neighbours",
    "shortest_paths",
    "missing_distance",
    "transform",
    "ties",
    "weighting",
)


PROPORTION_SAMPLE = 5000  # Pairs.
TAIL = 0.99  # The mapped objects above this quantile of misfit may be unlike the others themselves.


def shrinkage(normalized: float) -> float:
    """Return Σd² / Σδ̂² of a map that is at a minimum with this normalized stress, but at least a tenth."""
    return 1 - min(normalized, 0.9)


@dataclass(frozen=True)
class MapFit:
    """How well the mapped objects fit, which is the standard for new ones."""

    typical: float  # The root mean square disparity, in the map's unit.
    worst: float  # The root mean square residual of the worst mapped objects, over `typical`.

    @classmethod
    def of(cls, fixed: "FixedMap", raw: float, normalized: float, shares: Floats) -> Self:
        """Summarise a map's fit from its stress, and each object's share of that stress in percent."""
        size = len(fixed.coordinates)
        if fixed.options.method == "classical" and raw and normalized:  # It has all pairs, and no weights.
            typical = np.sqrt(raw / normalized / max(size * (size - 1) / 2, 1))
        else:
            typical = np.sqrt(2 * fixed.coordinates.var(axis=0).sum() / shrinkage(normalized))
        rank = int(TAIL * len(shares))
        return cls(float(typical), float(np.sqrt(normalized * np.partition(shares, rank)[rank] * size / 100)))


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
    # None for bare coordinates. It has no default, so that a stored map without it is made again.
    fit: MapFit | None = field(kw_only=True)


def missing_part(mapped: Embedding | FixedMap) -> str | None:
    """Return the name of a field that a projection needs and this result lacks, or None.

    A result that was stored by release 0.1.0 may lack one.
    """
    if mapped.options.method == "classical" and mapped.gower_offset is None:
        return "gower_offset"
    if mapped.options.transform != "ratio" and mapped.fitted_transform is None:
        return "fitted_transform"
    return None


def read_fixed_map(given: Any, source: Problem | None, constant: float | None, run: Run) -> FixedMap:
    """Read the map to project onto, from a result, its JSON or bare coordinates.

    What `given` lacks is worked out from its `source`. Bare coordinates without a source are a ratio map.
    """
    if source and source.sources:
        raise InputError(OF_SOURCES, field="embedding")
    if source and not _is_result(given):
        coordinates, options = read_coordinates(given, "coordinates", source), Options(**vars(source.options))
        fixed = FixedMap(
            coordinates, options, source.labels, constant, at_minimum=not sample_of(source), fit=None
        )
        fixed = replace(fixed, loss_scale=options.loss_scale, components=source.components)
    else:
        fixed = _read_alone(given)
    if fixed.options.has_axes_of_terms:
        raise InputError(MADE_OF_TERMS, field="embedding")
    if fixed.options.correction and fixed.additive_constant is None:
        raise InputError(f"A corrected map needs its `additive_constant`. {WHOLE}", field="embedding")
    if fixed.options.loss == "robust" and fixed.loss_scale is None:
        raise InputError(f"A map with loss=robust needs its `outliers.scale`. {WHOLE}", field="embedding")
    if source:
        _check_source(fixed, source)
    fixed = _completed(fixed, source, run)
    if source and not fixed.fit:
        source = derived(source, run)
        score = evaluation_of(kind_of(source).scored(source, fixed.coordinates, run), fixed.coordinates, run)
        fit = MapFit.of(fixed, score.stress.raw, score.stress.normalized, score.point_stress)
        return replace(fixed, fit=fit)
    return fixed


def read_source(given: Any, onto: Any, *, as_points: bool, threads: int | None) -> Problem:
    """Return the problem that the map `onto` was solved from, given as a `Problem`, `Data` or one table."""
    if isinstance(given, Problem):
        return given
    data = given if isinstance(given, Data) else Data(points=given) if as_points else Data(given)
    mapped = _read_alone(onto)
    # `categorical` may name variables that are not given again. But features must be found by their names.
    is_unnamed = data.features is None and not is_frame(data.points)
    data = replace(data, is_accepted=not (is_unnamed and mapped.options.measure.takes_categories))
    try:
        return source_of(data, mapped.options.resolved(dimensions=mapped.coordinates.shape[1]), threads)
    except InputError as error:
        raise InputError(f"In `source`: {error}", field="source") from None


def source_of(data: Data, options: Options, threads: int | None) -> Problem:
    """Prepare a map's data, without the options that call for fields which a projection does not read."""
    return prepare(
        data,
        _changed(options, box_min=(), box_max=(), fixed_weight=None, constraint=None, terms=()),
        threads=threads,
    )


def _changed(options: Options, **changes: Any) -> Options:
    """Return the options with `changes` and an empty `include`, less those that then no longer apply."""
    lean = options.resolved(include=(), **changes)
    return Options.parse(
        {line.name: getattr(lean, line.name) for line in fields(Options) if lean.applies(line.name)}
    )


def _read_alone(given: Any) -> FixedMap:
    """Read a map without its source: a result, or else bare coordinates as a ratio map."""
    if _is_result(given):
        return _read_result(_fields_of(given))
    found = labelled(given, "coordinates")
    labels = found.rows if found and isinstance(found.rows, list) else None
    return FixedMap(read_map(found.values if found else given, "coordinates"), Options(), labels, fit=None)


def _completed(fixed: FixedMap, source: Problem | None, run: Run) -> FixedMap:
    """Return the map with its `missing_part` worked out from the source. Refuse if there is no source."""
    if not (part := missing_part(fixed)):
        return fixed
    if not source and fixed.options.shortest_paths:
        raise InputError(
            f"This map has no `{part}`: a graph that is large or has several components has none. Name its "
            "job as `from_job` (in Python, give its data as `source`).",
            field="embedding",
        )
    if not source:
        raise InputError(
            f"`embedding` lacks `{part}`, which its options call for. {WHOLE}", field="embedding"
        )
    coordinates, options, source = fixed.coordinates, fixed.options, derived(source, run)
    if source.network:
        return _in_proportion(fixed, source, run)
    if part == "gower_offset":
        offset = gower_offset(source, coordinates, options, fixed.additive_constant, run)
        return replace(fixed, gower_offset=offset)
    model = model_of(source, run)
    stress = evaluation_of(model.objective, coordinates, run).stress
    return replace(fixed, fitted_transform=model.curve(coordinates), normalized_stress=stress.normalized)


def _in_proportion(fixed: FixedMap, source: Problem, run: Run) -> FixedMap:
    """Return the map with a linear transform that turns path lengths into distances of the map's own scale.

    This serves a graph that has no single formula or transform.
    """
    scored, coordinates = kind_of(source).scored(source, fixed.coordinates, run), fixed.coordinates
    first, second, paths, _ = scored.sample(in_map_units(coordinates, scored.length), PROPORTION_SAMPLE, run)
    distances = np.linalg.norm(coordinates[first] - coordinates[second], axis=1)
    ends = [float(each.sum() / len(each)) if each.any() else 1.0 for each in (paths, distances)]
    line = FittedTransform(np.array([0.0, ends[0]]), np.array([0.0, ends[1]]))
    options = _changed(fixed.options, method="auto", transform="interval", ties="primary")
    return replace(fixed, options=options, fitted_transform=line, at_minimum=False, fit=None)


def _is_result(given: Any) -> bool:
    """Say whether `given` is a result or its JSON. Any other mapping goes from labels to positions."""
    if isinstance(given, Mapping):
        return not given or not {"coordinates", "options"}.isdisjoint(given)
    return isinstance(given, Embedding)


def _check_source(fixed: FixedMap, source: Problem) -> None:
    if source.size != len(fixed.coordinates):
        message = f"`source` has {source.size:,} objects, and the map has {len(fixed.coordinates):,}."
        raise InputError(f"{message} Give the data that the map was made from.", field="source")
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
    raw, normalized = (
        abs(float(_read_vector([stress.get(name) or 0], f"stress.{name}")[0]))
        for name in ("raw", "normalized")
    )
    fixed = FixedMap(
        coordinates,
        options,
        labels,
        None if constant is None else float(_read_vector([constant], "additive_constant")[0]),
        None if offset is None else _read_vector(offset, "gower_offset", dimensions),
        None if curve is None or options.transform == "ratio" else _read_curve(curve),
        normalized,
        result.get("converged") is not False and not stress.get("sampled_pairs"),
        _read_loss_scale(result.get("outliers"), options),
        _read_components(result.get("components"), size),
        fit=None,
    )
    if (shares := result.get("point_stress")) is None or not stress:
        return fixed
    shares = np.abs(_read_vector(shares, "point_stress"))
    return replace(fixed, fit=MapFit.of(fixed, raw, normalized, shares))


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
    """Return the fields of a result or of one of its parts, whether it is a dataclass or JSON."""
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

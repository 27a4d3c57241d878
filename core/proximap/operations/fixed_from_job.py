"""The field `fixed_from_job`: an earlier job gives the `fixed` positions, and the options' defaults."""

from contextlib import suppress
from dataclasses import fields, replace
from itertools import combinations
from typing import Any

from proximap.arrays import Floats
from proximap.errors import InputError
from proximap.inputs import limits
from proximap.inputs.categorical import categorical_features
from proximap.inputs.data import Data
from proximap.inputs.fields import DataField
from proximap.inputs.kinds import kind_of
from proximap.inputs.labelled import Labelled
from proximap.inputs.matching import Objects, places_of, taken
from proximap.inputs.points import read_cloud
from proximap.inputs.unpacking import unpacked
from proximap.operations.declaration import Arguments, EarlierJob, StoredRequest
from proximap.options import ModelOptions, Options
from proximap.results import Embedding
from proximap.runtime.run import Run

NAME = "fixed_from_job"
FIXED_FROM_JOB = DataField(
    "job_id",
    "A succeeded job's id: each object whose label is in its result is fixed at its place there. Its metric, "
    "preprocessing, column statistics, model and dimensions are the defaults. A classical map is refused "
    "unless it keeps the data's distances.",
)

FRAME = ("dimensions", "box_min", "box_max")
MODEL = ("transform", "ties", "weighting", "loss", "loss_scale", "keep_neighbours")
SELECTION = ("max_distance", "neighbours", "shortest_paths", "missing_distance")
# These describe one file, not what its numbers mean.
LAYOUT = ("diagonal", "symmetrize", "triangle", "ignore_diagonal", "exact_names", "categorical")
MEANING = tuple(line.name for line in fields(ModelOptions) if line.name not in (*LAYOUT, *MODEL, *SELECTION))
INHERITED = (*FRAME, *MODEL, *SELECTION, *MEANING)
# Up to this Stress-1, a classical map is about what a fit of the distances would give.
KEEPS_DISTANCES = 0.05


def fix_as_in(arguments: Arguments[Options], job: EarlierJob) -> Arguments[Options]:
    """Return the arguments with `fixed` positions and default options taken from an earlier job.

    The positions are copied, so the new job does not need the earlier one.
    """
    result, (data, objects) = job.result(), unpacked(replace(arguments.data, weights=None))
    for labels, whose in ((result.labels, "That job's"), (objects.labels, "These")):
        if not labels:
            raise InputError(f"`{NAME}` matches objects by label. {whose} objects have none.", field=NAME)
    if data.preferences is None:  # Raters are not fitted to the objects' own distances.
        _check_method(result)
    stored = job.request()
    options = _options_for(arguments, data, _defaults_from(stored, result.options, data))
    if data.points is not None and stored.data.points is not None and options.measure.takes_categories:
        # The job's categorical features stay so, beside the request's own.
        kept = categorical_features(result.options.categorical, objects, limits.shape_of(data.points)[1])
        options = replace(options, categorical=(*options.categorical, *kept))
    if (dimensions := result.coordinates.shape[1]) != options.dimensions:
        raise InputError(
            f"The map of `{NAME}` has {dimensions} dimensions. Leave `dimensions` out.", field=NAME
        )
    positions = Labelled(result.coordinates, result.labels or [])
    rows = objects.rows(positions, NAME, gaps=len(objects.labels or []))
    values = {**arguments.values, "fixed": rows}
    if options.measure.needs_tree and data.tree is None:
        values["tree"] = stored.data.tree
    if data.column_scales is None and data.points is not None and _scale_alike(options, result.options):
        values["column_scales"] = _column_scales(stored.data, result.options, data, objects)
    return replace(arguments, values=values, options=options)


def _check_method(result: Embedding) -> None:
    """Refuse a constrained map, and a classical one so shrunken that new objects would land outside it."""
    if result.options.constraint:
        raise InputError(
            f"The map of `{NAME}` has constraint={result.options.constraint}, which goes with no fixed "
            "points. Map all objects anew, or send its coordinates as `fixed` to let the new ones lie "
            "anywhere.",
            field=NAME,
        )
    if result.options.method == "classical" and result.stress.stress1 > KEEPS_DISTANCES:
        raise InputError(
            f"The map of `{NAME}` is classical, and does not keep the data's distances (Stress-1 "
            f"{result.stress.stress1:.2f}), so new objects that were fitted to it would land too far out. "
            "Place them by its own formula, with a projection and `from_job`. Or map all objects anew and "
            "align that map to this one. For a map that is to grow, use method=auto.",
            field=NAME,
        )


def _scale_alike(new: Options, old: Options) -> bool:
    """Return whether both sets of options scale the columns of `points`, and by the same statistics."""
    is_same = (new.preprocess, new.standardize) == (old.preprocess, old.standardize)
    is_same &= (new.depth, new.pseudocount) == (old.depth, old.pseudocount)
    by_ranges = [options.measure.form == "ranges" for options in (new, old)]
    is_same &= by_ranges[0] == by_ranges[1]
    return is_same and (old.standardize or "wisconsin" in old.preprocess or by_ranges[0])


def _column_scales(stored: Data, resolved: Options, data: Data, objects: Objects) -> Floats | None:
    """Return the job's column statistics in the new table's order, with NaN for a column that it lacks.

    None if the two tables do not have the same columns, as far as their names or their number tell.
    """
    stored, mapped = unpacked(replace(stored, weights=None))
    with Run(1) as run:
        scales = read_cloud(stored, mapped, resolved, run)[0].column_scales
    if mapped.features and objects.features:
        if set(mapped.features).isdisjoint(objects.features):
            return None
        return taken(scales, places_of(mapped.features, objects.features, NAME, gaps=True), 1)
    return scales if scales.shape[1] == limits.shape_of(data.points)[1] else None


def _defaults_from(stored: StoredRequest, resolved: Options, data: Data) -> dict[str, Any]:
    """Return the job's options that mean the same for the new data, which may be of another form."""
    forms = {_form_of(stored.data), _form_of(data)}
    if len(forms) == 1:  # As resolved, so that `similarity_max` and its like do not follow the new data.
        # The same seed draws the same reads.
        options, names = resolved, (*INHERITED, "seed") if resolved.rarefies else INHERITED
    else:  # As sent, without those that the job's form implied.
        options = stored.options
        names = (*FRAME, *MODEL, *SELECTION) if forms == {"points", "distances"} else (*FRAME, *MODEL)
    if (
        "preferences" in forms and len(forms) > 1
    ):  # Their transform is each rater's own, and they take no box.
        names = ("dimensions",)
    return {name: value for name in names if (value := getattr(options, name)) is not None}


def _form_of(data: Data) -> str:
    return "points" if data.points is not None else kind_of(data).field


def _options_for(arguments: Arguments[Options], data: Data, defaults: dict[str, Any]) -> Options:
    """Return the request's options, with as many of the job's `defaults` as suit them and the data's size."""
    # What a file implies of its own numbers stands, but its usual metric gives way to the map's.
    stated = {**({} if data.points is not None else arguments.implied), **arguments.given}
    defaults = {name: value for name, value in defaults.items() if name not in stated}
    changed = [
        name for name, value in defaults.items() if value != getattr(Options, name) and name != "dimensions"
    ]

    def options_without(dropped: tuple[str, ...]) -> Options:
        kept = {name: value for name, value in defaults.items() if name not in dropped}
        return Options.parse({**arguments.implied, **kept, **stated})

    # No clash involves more options than the whole model, and the bound keeps a faulty request cheap.
    for count in range(len(MODEL) + 1):
        for dropped in combinations(reversed(changed), count):
            with suppress(InputError):
                _check_size(data, options := options_without(dropped))
                return options
    return options_without(tuple(changed))  # The request's own options are at fault, and will be refused.


def _check_size(data: Data, options: Options) -> None:
    """Refuse a model that needs all pairs of more objects than it can take."""
    if data.points is not None and not options.derives_pairs:
        size = kind_of(data).size(data, options)
        limits.check_limits(data, size, size * (size - 1) // 2, options)

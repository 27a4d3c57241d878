"""What the operations that take `Data` share: their fields, their cost, and the reuse of a job's data."""

from dataclasses import fields, replace
from typing import Any, TypeVar

from proximap.errors import InputError
from proximap.inputs.categorical import categorical_features
from proximap.inputs.data import DATA_FIELDS, SOURCES, Data
from proximap.inputs.fields import DataField
from proximap.inputs.kinds import kind_of
from proximap.inputs.limits import MEDIANS, draws_of, shape_of
from proximap.inputs.matching import Objects
from proximap.inputs.memory import unpacked_bytes
from proximap.inputs.preparing import prepare
from proximap.inputs.problem import Problem
from proximap.inputs.unpacking import unpacked
from proximap.operations.declaration import Arguments, Cost, EarlierJob
from proximap.options import STEP_OF, AnalysisOptions, ModelOptions, ReadingOptions

Chosen = TypeVar("Chosen", bound=ModelOptions)

FROM_JOB = DataField(
    "job_id",
    "A job's id: reuse its data, labels, groups, variables, weights and reading options.",
    alternative=True,
)
REQUEST_FIELDS = {name: DATA_FIELDS[name] for name in SOURCES} | {"from_job": FROM_JOB} | DATA_FIELDS
READING_DEFAULTS = {declared.name: declared.default for declared in fields(ReadingOptions)}
LEANED_ON = ("preprocess", "metric", "similarity")  # Options such as `depth` apply only with one of these.
USUAL_PASSES = 300  # Iterations × dimensions of a solve with default options.


def arguments_of(keywords: dict[str, Any], options: type[Chosen]) -> Arguments[Chosen]:
    """Split the keywords of a Python call into data fields and options."""
    values = {name: keywords.pop(name) for name in Data.__dataclass_fields__.keys() & keywords.keys()}
    return Arguments(values, options.parse(keywords))


def problem_of(arguments: Arguments[Chosen], threads: int | None) -> Problem:
    return prepare(arguments.data, arguments.options, threads=threads, overwrite=arguments.overwrite)


def cost_of(arguments: Arguments[Chosen], passes: int = USUAL_PASSES) -> Cost:
    (data, objects), options = unpacked(arguments.data), arguments.options
    count = (kind := kind_of(data)).size(data, options)
    cells = getattr(data.points, "size", 0) * draws_of(data, options)
    work = kind.work(data, count, options) * passes + count * cells // 10
    if options.rarefies:  # Drawing a cell costs about fifty visits, and each replicate draws anew.
        work += 50 * cells * max(passes // USUAL_PASSES, 1)
    if isinstance(options, AnalysisOptions) and "variables" in options.include:
        # A pair in one permutation costs a tenth of a visit, and an object about ten.
        tests = 1 + len(getattr(data.variables, "columns", () if data.variables is None else data.variables))
        work += tests * options.permutations * (count**2 // 10 + 10 * count + 1000)
        work += min(count, MEDIANS) ** 3 // 4 * (options.dispersion_centre == "median")
    if isinstance(options, AnalysisOptions) and not {"pairwise", "permanova", "mantel"}.isdisjoint(
        options.include
    ):
        work += (2 + len(options.terms)) * options.permutations * (count**2 // 2 + 10_000)
    return Cost(unpacked_bytes(data, objects, options), work, *kind.counts(data, count))


def reuse_data(arguments: Arguments[Chosen], job: EarlierJob) -> Arguments[Chosen]:
    """Return the arguments with the data and the reading options of the job that `from_job` names."""
    stored = job.request()
    values = {"reading": stored.data.reading, **arguments.values}
    for name, declared in DATA_FIELDS.items():
        sent, kept = values.get(name), getattr(stored.data, name)
        if declared.from_job == "kept" and sent is not None and not _are_equal(sent, kept):
            raise InputError(f"`from_job` keeps that job's {name}. Leave `{name}` out.", field=name)
        if declared.from_job != "dropped" and sent is None:
            values[name] = kept
    reading = replace(stored.options, shortest_paths=True) if stored.data.edges else stored.options
    leaned_on = {name: getattr(reading, name) for name in LEANED_ON}
    asked = arguments.options.parse({**leaned_on, **arguments.implied, **arguments.given})
    reading = _with_names_of(asked, reading, stored.data)
    options = _with_reading_of(reading, replace(asked, categorical=reading.categorical))
    if options.rarefies and "seed" not in arguments.given:  # The same draws give the job's dissimilarities.
        options = options.resolved(seed=stored.options.seed)
    given = {**arguments.given, **{name: getattr(options, name) for name in READING_DEFAULTS}}
    return replace(arguments, values=values, options=options, given=given)


def _with_names_of(sent: ReadingOptions, stored: Chosen, data: Data) -> Chosen:
    """Return the job's options with the request's `categorical` and `exact_names` merged in.

    These may concern new variables. The job's categorical features stay as they are, and its own variables
    were stored as categories already.
    """
    kept: tuple[str, ...] = ()
    if data.points is not None and (stored.categorical or sent.categorical):
        table = Objects(features=list(data.features) if data.features else None), shape_of(data.points)[1]
        kept = categorical_features(stored.categorical, *table)
        if not set(categorical_features(sent.categorical, *table)) <= set(kept):
            message = (
                "`from_job` keeps that job's `categorical` features. Leave them out, or send the data again."
            )
            raise InputError(message, field="categorical")
    exact_names = stored.exact_names or sent.exact_names
    return replace(stored, categorical=(*kept, *sent.categorical), exact_names=exact_names)


def _are_equal(sent: Any, kept: Any) -> bool:
    return isinstance(sent, list | str) and sent == kept


def _with_reading_of(stored: ReadingOptions, sent: Chosen) -> Chosen:
    kept = {name: getattr(stored, name) for name in READING_DEFAULTS}
    # A result's `options` spell out these, even where the job's request left them open.
    kept |= {name: getattr(sent, name) for name in ("p", "similarity_max", *STEP_OF) if kept[name] is None}
    if stored.similarity is None and sent.similarity == "none":  # This only silences a warning.
        kept["similarity"] = "none"
    for name, default in READING_DEFAULTS.items():
        if getattr(sent, name) not in (default, kept[name]):
            raise InputError(
                f"`from_job` keeps that job's `{name}`. Leave it out, or send the data again.", field=name
            )
    return replace(sent, **kept)

"""A call of an operation, from a request's bytes to its result. The routes and the command both use it.

call = read_call(operation, file, content_type, query, limits).resolved(job)
call.cost()
result = call.run()
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, BinaryIO, Self

import numpy as np

from proximap import Data, InputError
from proximap.declaring import Declared
from proximap.inputs.data import DATA_FIELDS
from proximap.inputs.labelled import Labelled
from proximap.inputs.metadata import groups_from
from proximap.inputs.preparing import notices_of_skipped
from proximap.inputs.problem import Problem
from proximap.inputs.ratings import require_direction
from proximap.inputs.spellings import check_variable_spellings
from proximap.inputs.unpacking import unpacked
from proximap.operations.declaration import Arguments, Cost, EarlierJob, Operation
from proximap.operations.fixed_from_job import NAME as FIXED_FROM_JOB
from proximap.operations.from_data import problem_of
from proximap.options import AnalysisOptions, ModelOptions
from proximap.projection.mapped_points import MappedPoints
from proximap.runtime.run import Listener
from proximap_service.formats.budget import Budget
from proximap_service.formats.errors import naming
from proximap_service.formats.metadata.table import Metadata
from proximap_service.formats.metadata.values import METADATA_FIELDS
from proximap_service.formats.result import Column
from proximap_service.formats.streams import plain_file
from proximap_service.limits import Limits, Reserve, reserve_nothing
from proximap_service.requests.attachments import takes_data
from proximap_service.requests.body import Body, part_names, read_body, read_lone_body
from proximap_service.requests.headers import charset_of, check_headers, media_type_of
from proximap_service.requests.parts import MULTIPART, Part, parts_of
from proximap_service.requests.query import Query
from proximap_service.requests.skipped import with_skipped


@dataclass(frozen=True)
class Call:
    """A decoded request. Its attributes from `locate` on come from its `Body`."""

    operation: Operation[Any]
    arguments: Arguments[Any]
    jobs: Mapping[str, str]  # The ids in fields such as `from_job`.
    limits: Limits
    locate: Callable[[InputError], InputError]
    metadata: Mapping[str, Metadata]
    group_variable: str | None
    undecided: Mapping[str, str]  # The refusal for each open option that a job may still settle.
    implied: Mapping[str, Any]  # The options that the file implies and the caller has not overruled.
    columns: Sequence[Column]
    skipped: Sequence[str]

    @property
    def data(self) -> Data:
        return self.arguments.data

    @property
    def options(self) -> Any:
        return self.arguments.options

    @property
    def row_labels(self) -> list[str] | None:
        """The labels of the main table's rows, if it came with any. The result has a row for each."""
        for name in self.operation.unnamed:
            if isinstance(table := self.arguments.values.get(name), Labelled) and isinstance(
                table.rows, list
            ):
                return table.rows
        return None

    @property
    def unresolved(self) -> list[Any]:
        """The parts of the request that join its data and options only when `resolved` is called."""
        tables = [self.metadata, self.group_variable] if self.metadata or self.group_variable else []
        asked = tables + [[name, job] for name, job in self.jobs.items() if name != "from_job"]
        given, defaults = self.arguments.given, self.operation.options
        # Options given at their default, or not yet in `options` because they depend on one of the job's.
        overruling = {
            name: given[name] for name in given if getattr(self.options, name) == getattr(defaults, name)
        }
        # Only with `fixed_from_job` does a named default overrule the job's, and differ from one left out.
        if FIXED_FROM_JOB not in self.jobs and (not self.jobs or _are_valid(given, defaults)):
            return asked
        return [*asked, overruling] if overruling else asked

    def resolved(
        self, find: Callable[[str], EarlierJob] | None = None, reserve: Reserve = reserve_nothing
    ) -> Self:
        """Return the call with time limits applied, other jobs' values filled in, and metadata matched."""
        arguments = self.arguments
        for name, job_id in self.jobs.items():
            if find is None:
                raise InputError(f"`{name}` needs a running service. Give the data itself.", field=name)
            arguments = self.operation.reuse[name](arguments, find(job_id))
        _refuse_undecided(self.undecided, vars(arguments.options))
        arguments = replace(arguments, options=_within_time_limits(arguments.options, self.limits))
        for name, table in self.metadata.items():
            labels = _labels_of(arguments.data, name)
            with naming(name):
                value = METADATA_FIELDS[name](table, labels, Budget(self.limits, reserve))
            if name == "variables":
                check_variable_spellings(value, arguments.options)
            arguments = _with_field(arguments, name, value)
        if self.group_variable is not None:
            groups = groups_from(arguments.data, arguments.options, self.group_variable)
            arguments = _with_field(arguments, "groups", groups)
        if takes_data(self.operation):
            dropped = [name for name, declared in DATA_FIELDS.items() if declared.from_job == "dropped"]
            replaced = [*self.arguments.values, *self.metadata, *dropped]
            reading = with_skipped(arguments.values.get("reading"), self.skipped, replaced)
            if reading and self.group_variable is not None:  # The file was read without that option.
                others = [each for each in reading.given_options if not each.startswith("group_column=")]
                reading = replace(reading, given_options=[*others, f"group_column={self.group_variable}"])
            arguments = _with_field(arguments, "reading", reading)
        return replace(self, arguments=arguments, metadata={}, group_variable=None, undecided={})

    def cost(self) -> Cost:
        """Estimate the call's memory and work, and refuse a call that has too many objects."""
        with self._locating():
            cost = self.operation.cost(self.arguments)
        self.limits.check_objects(cost.objects)
        self.limits.check_objects(cost.points, points=True)
        return cost

    def check(self, *, threads: int | None = None, keeps_data: bool = False) -> Problem:
        """Check all of an embedding's data, without solving. `keeps_data` is as for `run`."""
        arguments = replace(self.arguments, overwrite=False) if keeps_data else self.arguments
        with self._locating():
            return problem_of(arguments, threads)

    def run(
        self, *, threads: int | None = None, progress: Listener | None = None, keeps_data: bool = False
    ) -> Any:
        """Run the operation and return its result.

        Unless `keeps_data` is set, the call may change its arrays to save memory.
        """
        arguments = replace(self.arguments, overwrite=False) if keeps_data else self.arguments
        with self._locating():
            result = self.operation.run(arguments, threads, progress)
        if self.skipped and not takes_data(self.operation):  # Else the data's reading has carried them.
            return replace(result, warnings=[*notices_of_skipped(list(self.skipped)), *result.warnings])
        return result

    @contextmanager
    def _locating(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise self.locate(error) from None


def read_call(
    operation: Operation[Any],
    file: BinaryIO,
    content_type: str,
    query: Query,
    limits: Limits,
    *,
    reserve: Reserve = reserve_nothing,
    gzipped: bool = False,
    spool_dir: Path | None = None,
    find: Callable[[str], EarlierJob] | None = None,
) -> Call:
    """Decode a request. The call owns its arrays, so checking or running it may change them.

    Args:
        operation: What is asked for.
        file: The body as it was sent. It is left open.
        content_type: The header of that name; empty if there was none.
        query: The names and values of the query string.
        limits: The most that the body may hold.
        reserve: Called with a number of bytes before they are allocated. It may raise to stop the reading.
        gzipped: Whether Content-Encoding said gzip. A file that is itself gzipped is recognised anyway.
        spool_dir: Where large gzip data is unpacked; by default in the system's temporary folder.
        find: Looks up a job. A table of new points is read as the points of its map were.
    """
    options, file_query = check_headers(operation, content_type, query)
    if find:
        file_query = replace(file_query, options_of_job=lambda job_id: _options_of_map(find(job_id)))
    media_type, budget = media_type_of(content_type), Budget(limits, reserve, spool_dir)
    with plain_file(file, limits, reserve, gzipped=gzipped, spool_dir=spool_dir) as plain:
        if media_type == MULTIPART:
            with parts_of(plain, content_type, part_names(operation), budget) as parts:
                body = read_body(operation, parts, file_query, budget)
        else:
            body = read_lone_body(
                operation, Part(plain, media_type, charset_of(content_type)), file_query, budget
            )
    return call_of(operation, body, options, limits)


def call_of(operation: Operation[Any], body: Body, query: dict[str, Any], limits: Limits) -> Call:
    """Build a call from a decoded body. `query` holds the options that were given beside the body."""
    given = body.joined(query, operation.options)
    if given.get("time_limit") == limits.default_seconds:
        given.pop("time_limit", None)  # At its default it is allowed even with `classical`.
    try:
        options = operation.options.parse(given)
    except InputError:
        if not (issubclass(operation.options, ModelOptions) and operation.reuse.keys() & body.values.keys()):
            raise
        # An option such as `loss_scale` may depend on the job's options. All are checked once it is read.
        options = operation.options()
    operation.check_given({**body.metadata, **body.values})
    values = dict(body.values)
    undecided = {name: message for name, message in body.undecided.items() if given.get(name) is None}
    if not values.keys() & operation.reuse.keys():
        _refuse_undecided(undecided, given)
    if "preferences" in values and (reading := values.get("reading")) and reading.format != "npz":
        require_direction(np.asarray(values["preferences"], float), options)
    jobs = {name: values.pop(name) for name in operation.reuse if name in values}
    named = {name: value for name, value in given.items() if name in body.options or name in query}
    implied = {name: value for name, value in given.items() if name not in named}
    arguments = Arguments(values, options, overwrite=True, given=named, implied=implied)
    # The file's categories are added to the caller's, so they hold even where the option is named.
    added = {name: value for name, value in body.implied.items() if name == "categorical"}
    return Call(
        operation,
        arguments,
        jobs,
        limits,
        locate=body.locate,
        metadata=body.metadata,
        group_variable=body.group_variable,
        undecided=undecided,
        implied=implied | added,
        columns=body.columns,
        skipped=body.skipped,
    )


def _refuse_undecided(undecided: Mapping[str, str], options: Mapping[str, Any]) -> None:
    """Refuse a file that can be read in two ways, unless `options` choose one."""
    for name, message in undecided.items():
        if options.get(name) is None:
            raise InputError(message, field=name)


def _options_of_map(job: EarlierJob) -> Mapping[str, Any]:
    """Return a succeeded job's options, without loading its result if a projection has left them ready."""
    mapped = job.kept(MappedPoints)
    return vars(mapped.cloud.options if mapped else job.result().options)


def _are_valid(given: Mapping[str, Any], options: type[Declared]) -> bool:
    try:
        options.parse(given)
    except InputError:
        return False
    return True


def _with_field(arguments: Arguments[Any], name: str, value: Any) -> Arguments[Any]:
    return replace(arguments, values={**arguments.values, name: value})


def _labels_of(data: Data, field: str) -> list[str]:
    """Return what the rows of a table of metadata are matched to: the objects' labels, or the features."""
    objects, is_of_features = unpacked(replace(data, weights=None))[1], DATA_FIELDS[field].describes
    if not isinstance(labels := objects.features if is_of_features else objects.labels, list):
        raise InputError(
            f"The rows of `{field}` are matched by label, but the "
            f"{'features' if is_of_features else 'objects'} "
            "have none. Give their file a column or a header of labels.",
            field=field,
        )
    return labels


def _within_time_limits(options: Any, limits: Limits) -> Any:
    if (
        not (isinstance(options, AnalysisOptions) and options.applies("time_limit"))
        or limits.max_seconds is None
    ):
        return options
    asked = options.time_limit or limits.default_seconds or limits.max_seconds
    return options.resolved(time_limit=float(min(asked, limits.max_seconds)))

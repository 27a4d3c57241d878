"""A call of an operation, from a request's bytes to its result. The routes and the command both use it.

call = read_call(operation, file, content_type, query, limits).resolved(job)
call.cost()
result = call.run()
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, BinaryIO, Self

from proximap import Data, InputError
from proximap.operations.declaration import Arguments, Cost, EarlierJob, Operation
from proximap.operations.from_data import problem_of
from proximap.options import AnalysisOptions
from proximap.runtime.run import Listener
from proximap_service.formats.query import Query
from proximap_service.formats.request import Body, check_headers, read_body
from proximap_service.formats.streams import plain_file
from proximap_service.limits import Limits, Reserve, reserve_nothing


@dataclass(frozen=True)
class Call:
    """A decoded request. `locate` adds a file's line and column to an error about a cell."""

    operation: Operation[Any]
    arguments: Arguments[Any]
    from_job: str | None
    limits: Limits
    locate: Callable[[InputError], InputError]

    @property
    def data(self) -> Data:
        return self.arguments.data

    @property
    def options(self) -> Any:
        return self.arguments.options

    def resolved(self, job: EarlierJob | None = None) -> Self:
        """With the time limits applied, and with the data of `job`, the one that `from_job` names."""
        arguments = replace(self.arguments, options=_within_time_limits(self.options, self.limits))
        if self.from_job is not None and self.operation.reuse:
            if job is None:
                raise InputError("`from_job` needs a running service. Give the data itself.")
            arguments = self.operation.reuse(arguments, job)
        return replace(self, arguments=arguments)

    def cost(self) -> Cost:
        """What the call will take. Refuses one that has too many objects."""
        with self._locating():
            cost = self.operation.cost(self.arguments)
        self.limits.check_objects(cost.objects)
        self.limits.check_objects(cost.points, points=True)
        return cost

    def check(self, *, threads: int | None = None) -> None:
        """Check all of an embedding's data, without solving."""
        with self._locating():
            problem_of(self.arguments, threads)

    def run(self, *, threads: int | None = None, progress: Listener | None = None) -> Any:
        with self._locating():
            return self.operation.run(self.arguments, threads, progress)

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
    """
    options, file_options = check_headers(operation, content_type, query)
    with plain_file(file, limits, reserve, gzipped=gzipped, spool_dir=spool_dir) as plain:
        body = read_body(operation, plain, content_type, file_options, limits, reserve)
    return call_of(operation, body, options, limits)


def call_of(operation: Operation[Any], body: Body, query: dict[str, Any], limits: Limits) -> Call:
    """`query` holds the options that were given beside the body."""
    given = body.joined(query, operation.options)
    if given.get("time_limit") == limits.default_seconds:
        given.pop("time_limit", None)  # At its default it is allowed even with `classical`.
    options = operation.options.parse(given)
    operation.check_given(body.values)
    values = dict(body.values)
    from_job = values.pop("from_job", None)
    return Call(operation, Arguments(values, options, overwrite=True), from_job, limits, body.locate)


def _within_time_limits(options: Any, limits: Limits) -> Any:
    if (
        not (isinstance(options, AnalysisOptions) and options.applies("time_limit"))
        or limits.max_seconds is None
    ):
        return options
    asked = options.time_limit or limits.default_seconds or limits.max_seconds
    return replace(options, time_limit=min(asked, limits.max_seconds))

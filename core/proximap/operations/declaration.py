"""What an operation consists of. Routes, commands and OpenAPI are derived from these declarations."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, Protocol, TypeVar

from proximap.declaring import Declared
from proximap.errors import InputError, require_one
from proximap.inputs.data import Data
from proximap.inputs.fields import DataField
from proximap.options import Options
from proximap.results import Embedding
from proximap.runtime.run import Listener

Chosen = TypeVar("Chosen", bound=Declared)
Kept = TypeVar("Kept")


@dataclass(frozen=True)
class Arguments(Generic[Chosen]):
    """The data fields that were given, and the options.

    Attributes:
        values: The data fields.
        options: All options, with their defaults.
        overwrite: Whether arrays may be changed in place.
        given: The options that the request names, even at their defaults. They win over an earlier job's.
        implied: The options that only the format of its file settles.
    """

    values: Mapping[str, Any]
    options: Chosen
    overwrite: bool = False
    given: Mapping[str, Any] = field(default_factory=dict)
    implied: Mapping[str, Any] = field(default_factory=dict)

    @property
    def data(self) -> Data:
        return Data(
            **{name: self.values[name] for name in Data.__dataclass_fields__.keys() & self.values.keys()}
        )


@dataclass(frozen=True)
class Cost:
    """What a call will take, estimated before its data is checked.

    Attributes:
        memory: The most bytes that it holds beside its arguments.
        work: Roughly pairs × dimensions × iterations. It only has to tell small calls from large ones.
        objects: How many objects it maps or scores from distances.
        points: How many it maps or scores from points or edges.
    """

    memory: int
    work: int
    objects: int = 0
    points: int = 0


@dataclass(frozen=True)
class StoredRequest:
    data: Data
    options: Options


class EarlierJob(Protocol):
    """The job that a field such as `from_job` names. Each part is loaded only if it is needed."""

    def request(self) -> StoredRequest: ...

    def result(self) -> Embedding: ...

    def keep(self, value: object) -> None:
        """Store a dataclass that was worked out from the succeeded job, for as long as the job exists."""

    def kept(self, kind: type[Kept]) -> Kept | None:
        """Return the instance of `kind` that an earlier call stored with `keep`, or None."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Operation(Generic[Chosen]):
    """One thing that a caller can ask for.

    Attributes:
        name: The Python function and the command, such as `embed`.
        noun: What it makes, such as `embedding`. Its route and its request's schema are named after this.
        summary: What it does.
        request_summary: What a request holds.
        fields: Its data fields, in the order in which they are documented.
        unnamed: The fields that a file of one unnamed table can stand for. The first is the default.
        options: Its options.
        result: The class of what it returns.
        cost: Estimates a call.
        run: Makes the call, given the arguments, the number of threads and a listener for progress.
        reuse: For each field that names a job, what fills in the arguments from it. They run in order.
        reuses_result: Whether the job that `from_job` names must have succeeded.
    """

    name: str
    noun: str
    summary: str
    request_summary: str
    fields: Mapping[str, DataField]
    unnamed: tuple[str, ...]
    options: type[Chosen]
    result: type
    cost: Callable[[Arguments[Chosen]], Cost]
    run: Callable[[Arguments[Chosen], int | None, Listener | None], Any]
    reuse: Mapping[str, Callable[[Arguments[Chosen], EarlierJob], Arguments[Chosen]]] = field(
        default_factory=dict
    )
    reuses_result: bool = False

    @property
    def alternatives(self) -> list[str]:
        return [name for name, declared in self.fields.items() if declared.alternative]

    def check_given(self, values: Mapping[str, Any]) -> None:
        """Refuse a request that lacks a required field, or has not exactly one of the alternatives."""
        for name, declared in self.fields.items():
            if declared.required and name not in values:
                raise InputError(f"`{name}` is missing. {declared.description}", field=name)
        if "fixed" in values and "fixed_from_job" in values:
            raise InputError("Send `fixed` or `fixed_from_job`, not both.", field="fixed")
        if self.alternatives:
            require_one({name: values.get(name) for name in self.alternatives})

"""What the pool's processes do for the routes. Each function takes its `Context` last.

`folder` is that of a job's result, and lies in the folder of its data.
"""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from proximap import Data
from proximap.operations.declaration import Kept, StoredRequest
from proximap.operations.table import OPERATIONS
from proximap.results import Embedding, Spectrum
from proximap_service import warning_header
from proximap_service.calls import Call, read_call
from proximap_service.formats.writers import RESULT_FORMATS, to_json
from proximap_service.inspection.inspecting import inspect
from proximap_service.jobs.contents import (
    fingerprint,
    read_request,
    read_result,
    read_stored_variables,
    view_arrays,
    view_result,
    write_request,
)
from proximap_service.jobs.derived import keep_derived, read_derived
from proximap_service.jobs.errors import unless_deleted
from proximap_service.jobs.folder import Folder
from proximap_service.jobs.schemas import Description
from proximap_service.limits import Limits
from proximap_service.plots.details import Details, details_of
from proximap_service.plots.drawing import draw
from proximap_service.plots.listing import listed
from proximap_service.plots.options import Kind, PlotOptions
from proximap_service.plots.parts import completed
from proximap_service.plots.shares import affordable_spectrum, lacks_spectrum, with_spectrum
from proximap_service.pool.child import Context
from proximap_service.pool.guard import Deadline
from proximap_service.pool.messages import Content, Reply
from proximap_service.requests.query import Query

# Work, in visits to a pair on an axis, that still counts as small: 256 objects with default options.
SMALL_WORK = 256**2 * 640
PLOT_BYTES_PER_OBJECT = 100
PLOT_BYTES_PER_EDGE, EDGE_BITMAP_BYTES = 100, 2**27
SHARE_OF_TIME_FOR_SPECTRUM = 1 / 6  # Of the cap on time. Then a map's shares do without all eigenvalues.


@dataclass(frozen=True)
class Sent:
    """What is known of a request beside its body."""

    operation: str
    content_type: str
    query: Query
    gzipped: bool
    limits: Limits


@dataclass(frozen=True)
class JobFiles:
    """A task's question: where the caller's job has its request, or its result. The answer is a folder."""

    job_id: str
    result: bool


@dataclass(frozen=True)
class KeptSpectrum:
    """None is kept too, so that a spectrum that costs too much is tried only once."""

    spectrum: Spectrum | None


@dataclass(frozen=True)
class EarlierJobFiles:
    """The job that a request names, as the core's `EarlierJob`."""

    job_id: str
    context: Context

    def request(self) -> StoredRequest:
        with unless_deleted():
            return read_request(self.context.ask(JobFiles(self.job_id, result=False)), self.context.reserve)

    def result(self) -> Embedding:
        with unless_deleted():
            return read_result(self.context.ask(JobFiles(self.job_id, result=True)), self.context.reserve)

    def kept(self, kind: type[Kept]) -> Kept | None:
        return read_derived(self.context.ask(JobFiles(self.job_id, result=True)), kind)

    def keep(self, value: object) -> None:
        keep_derived(Folder(self.context.settings.data_dir), self.job_id, value)


def answer_call(sent: Sent, result_format: str, context: Context) -> Reply:
    call, threads = _admitted(_decoded(sent, context), context)
    time_limit = getattr(call.options, "time_limit", None)
    context.limit_time(Deadline.of_solve(time_limit) if time_limit else Deadline.of_cap(context.settings))
    chosen = RESULT_FORMATS[result_format]
    result = call.run(threads=threads, keeps_data=chosen.shows_shares)
    context.limit_time(Deadline.of_cap(context.settings))
    if chosen.shows_shares:
        result = with_spectrum(result, call.data, context.reserve, _seconds_for_spectrum(context))
    names = call.row_labels
    del call  # The data makes room for the reply.
    return Reply(context.reply(chosen.write(result, names)), _headers_of(result, result_format))


def inspect_call(sent: Sent, result_format: str, context: Context) -> Reply:
    """Describe a request for an embedding. It is admitted as its solve would be, so it is refused alike."""
    call, threads = _admitted(_decoded(sent, context), context)
    return Reply(context.reply(RESULT_FORMATS[result_format].write(inspect(call, threads=threads))), {})


def _headers_of(result: Any, reply_format: str) -> dict[str, str]:
    """Return the header with the result's warnings, if it has any and the format has no place for them."""
    warnings = "" if reply_format == "json" else warning_header.header_of(getattr(result, "warnings", []))
    return {warning_header.NAME: warnings} if warnings else {}


def stage_job(sent: Sent, has_key: bool, staging: Path, context: Context) -> tuple[str | None, Description]:
    """Write a job's files into `staging`, and check them. Only a job with a key gets a fingerprint."""
    call = _decoded_job(sent, context)
    digest = _fingerprint_of(call) if has_key else None
    call, threads = _admitted(call, context)
    description = Description.of(call.data, call.options)
    # The data is stored as it was sent. The check may then repair it in place, and needs no copy.
    write_request(staging, call.data, call.options)
    call.check(threads=threads)
    return digest, description


def fingerprint_job(sent: Sent, context: Context) -> str:
    return _fingerprint_of(_decoded_job(sent, context))


def _decoded_job(sent: Sent, context: Context) -> Call:
    context.limit_time(Deadline.of_job_cap(context.settings))
    return _decoded(sent, context)


def _fingerprint_of(call: Call) -> str:
    return fingerprint(call.data, call.options, call.jobs.get("from_job"), call.unresolved)


def convert_result(result_format: str, folder: Path, context: Context) -> Reply:
    chosen = RESULT_FORMATS[result_format]
    with unless_deleted():
        result = view_result(folder)
        if chosen.shows_shares:
            result = _with_kept_spectrum(result, view_arrays(folder.parent), folder, context)
    return Reply(context.reply(chosen.write(result)), _headers_of(result, result_format))


def draw_result(kind: Kind, options: PlotOptions, folder: Path, context: Context) -> Reply:
    with unless_deleted():
        result = view_result(folder)
        context.reserve(PLOT_BYTES_PER_OBJECT * len(result.coordinates))
        details = _details(result, view_arrays(folder.parent), folder, context) if kind == "map" else None
        if details and details.edges:
            edges = len(details.edges.first)
            context.reserve(PLOT_BYTES_PER_EDGE * edges + min(20_000 * edges, EDGE_BITMAP_BYTES))
        result = completed(result, kind, partial(_data_of, folder, context), context.reserve)
    return Reply(context.reply([draw(result, kind, options, details)]), _headers_of(result, options.format))


def list_details(folder: Path, context: Context) -> Content:
    with unless_deleted():
        result, data = view_result(folder), view_arrays(folder.parent)
        details = _details(result, data, folder, context)
    context.reserve(PLOT_BYTES_PER_EDGE * len(details.edges.first) if details.edges else 0)
    return context.reply([to_json(listed(result, details, data))])


def _details(result: Embedding, arrays: Data, folder: Path, context: Context) -> Details:
    result = _with_kept_spectrum(result, arrays, folder, context)
    return details_of(result, arrays, read_stored_variables(folder.parent, context.reserve))


def _with_kept_spectrum(result: Embedding, arrays: Data, folder: Path, context: Context) -> Embedding:
    if not lacks_spectrum(result, arrays):
        return result
    if (kept := read_derived(folder, KeptSpectrum)) is None:
        spectrum = affordable_spectrum(
            result,
            partial(_data_of, folder, context),
            context.reserve,
            _seconds_for_spectrum(context),
        )
        keep_derived(Folder(context.settings.data_dir), folder.parent.name, kept := KeptSpectrum(spectrum))
    return replace(result, spectrum=kept.spectrum)


def _data_of(folder: Path, context: Context) -> Data:
    return read_request(folder.parent, context.reserve).data


def _seconds_for_spectrum(context: Context) -> float:
    return SHARE_OF_TIME_FOR_SPECTRUM * context.settings.max_time_limit


def _decoded(sent: Sent, context: Context) -> Call:
    return read_call(
        OPERATIONS[sent.operation],
        context.body,
        sent.content_type,
        sent.query,
        sent.limits,
        reserve=context.reserve,
        gzipped=sent.gzipped,
        spool_dir=context.settings.spool_folder,
        find=lambda job_id: EarlierJobFiles(job_id, context),
    )


def _admitted(call: Call, context: Context) -> tuple[Call, int]:
    """The call with the data of `from_job`, once it has a lane and memory, and its number of threads."""
    call = call.resolved(lambda job_id: EarlierJobFiles(job_id, context), context.reserve)
    cost = call.cost()
    threads = context.wait_for_core() if cost.work > SMALL_WORK else 1
    context.reserve(cost.memory)
    return call, threads

"""Data with its options, taken from a body or from an earlier job, and checked against the limits."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any, Generic, Self, TypeVar

import proximap
from proximap import Data, InputError, ModelOptions, Options, Problem, ReadingOptions
from proximap_service.formats.forms import EMBEDDING, SOURCES
from proximap_service.http.bodies import Body, read_body
from proximap_service.jobs.service import Jobs
from proximap_service.limits import Limits
from proximap_service.pool.admission import Turn

Chosen = TypeVar("Chosen", bound=ModelOptions)

READING_DEFAULTS = {declared.name: declared.default for declared in fields(ReadingOptions)}
# Work, in visits to a pair on an axis, that still counts as small: 256 objects with default options.
SMALL_WORK = 256**2 * 640


@dataclass(frozen=True)
class Submission(Generic[Chosen]):
    turn: Turn
    limits: Limits
    data: Data
    options: Chosen
    from_job: str | None
    locate: Callable[[InputError], InputError]

    async def resolved(self, owner: str) -> Self:
        """With the data of `from_job` filled in, the limits checked and the turn's lane chosen."""
        whole = self
        if (job_id := self.from_job) is not None:
            jobs: Jobs = self.turn.request.app.state.jobs
            job = await jobs.call(lambda _: jobs.source(owner, job_id))
            whole = replace(
                self, data=_reused(job.data, self.data), options=_reread(job.options, self.options)
            )
        count_objects = partial(proximap.count_objects, whole.data, whole.options)
        try:
            count = (
                await asyncio.to_thread(count_objects) if self.turn.is_large or job_id else count_objects()
            )
        except InputError as error:
            raise self.locate(error) from None
        self.limits.check_objects(count, points=whole.data.points is not None)
        if _work(count, whole.data, whole.options) > SMALL_WORK:
            self.turn.enlarge()
        return whole

    def prepare(self, threads: int = 1, *, overwrite: bool = True) -> Problem:
        """Claim the memory, and check all of the data. It blocks."""
        try:
            self.turn.reserve(proximap.memory_needed(self.data, self.options))
            return proximap.prepare(self.data, self.options, threads=threads, overwrite=overwrite)
        except InputError as error:
            raise self.locate(error) from None


async def read_embedding(turn: Turn, limits: Limits) -> Submission[Options]:
    body = await read_body(turn, EMBEDDING, limits)
    return submission_of(turn, limits, body, _embedding_options(body.options, limits))


def submission_of(turn: Turn, limits: Limits, body: Body, options: Chosen) -> Submission[Chosen]:
    sent = [name for name in SOURCES if body.parts.get(name) is not None]
    if len(sent) != 1:
        found = " and ".join(f"`{name}`" for name in sent) or "none"
        raise InputError(f"Send exactly one of {', '.join(f'`{name}`' for name in SOURCES)}; found {found}.")
    data = Data(**{part.name: body.parts.get(part.name) for part in fields(Data)})
    return Submission(turn, limits, data, options, body.parts.get("from_job"), body.locate)


def _embedding_options(given: dict[str, Any], limits: Limits) -> Options:
    if limits.default_seconds is None or limits.max_seconds is None:
        return Options.parse(given)
    if given.get("time_limit") == limits.default_seconds:
        given = given | {"time_limit": None}  # At its default it is allowed even with `classical`.
    options = Options.parse(given)
    if options.method == "classical":
        return options
    return replace(options, time_limit=min(options.time_limit or limits.default_seconds, limits.max_seconds))


def _reused(stored: Data, sent: Data) -> Data:
    if sent.labels is not None and sent.labels != stored.labels:
        raise InputError("`from_job` keeps that job's labels. Leave `labels` out.", field="labels")
    return replace(
        stored,
        groups=stored.groups if sent.groups is None else sent.groups,
        weights=stored.weights if sent.weights is None else sent.weights,
        initial=sent.initial,
    )


def _reread(stored: ReadingOptions, sent: Chosen) -> Chosen:
    kept = {name: getattr(stored, name) for name in READING_DEFAULTS}
    # A result's `options` spell out these two, even where the job's request left them open.
    kept |= {name: getattr(sent, name) for name in ("p", "similarity_max") if kept[name] is None}
    if stored.similarity is None and sent.similarity == "none":  # It reads alike, and ends the warning.
        kept["similarity"] = "none"
    for name, default in READING_DEFAULTS.items():
        if getattr(sent, name) not in (default, kept[name]):
            raise InputError(
                f"`from_job` keeps that job's `{name}`. Leave it out, or send the data again.", field=name
            )
    return replace(sent, **kept)


def _work(count: int, data: Data, options: ModelOptions) -> int:
    """A rough bound, which only has to keep slow solves out of the small requests' lane."""
    passes = 300
    if isinstance(options, Options):
        iterations = options.max_iterations or (10_000 if options.tolerance == 0 else 300)
        passes = max(passes, options.dimensions * (options.starts or 1) * iterations * options.steps)
        passes *= 10 if options.search == "global" or options.transform == "ordinal" else 1
    return max(count, 16) ** 2 * passes + count * getattr(data.points, "size", 0) // 10

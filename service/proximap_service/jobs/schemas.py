"""A job, as callers see it."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, Literal, Self

import orjson
from pydantic import BaseModel, Field

from proximap import Data, Options, count_objects, results
from proximap_service.formats.writers.models import result_model
from proximap_service.problem_documents import ProblemDocument

if TYPE_CHECKING:
    Progress = BaseModel
    JobOptions = BaseModel
else:
    Progress = result_model(results.Progress)
    JobOptions = result_model(Options)

JobStatus = Literal["queued", "running", "succeeded", "failed", "cancelled"]
CallbackStatus = Literal["pending", "delivered", "failed"]

EPOCH = datetime.fromtimestamp(0, UTC)


@dataclass(frozen=True)
class Description:
    """What a Job shows of its request."""

    name: str | None = None
    objects: int | None = None
    options: dict[str, Any] | None = None

    @classmethod
    def of(cls, data: Data, options: Options) -> Self:
        return cls(None, count_objects(data, options), orjson.loads(orjson.dumps(options)))


@dataclass(frozen=True)
class JobFilter:
    """Which jobs to list. The times have a zone, and are exclusive bounds."""

    status: JobStatus | None = None
    name: str | None = None
    created_after: datetime | None = None
    created_before: datetime | None = None


class JobCallback(BaseModel):
    """How the post to a job's `callback_url` went."""

    url: str = Field(description="The `callback_url`.")
    status: CallbackStatus = Field(description="`pending` until a 2xx answer, or until the service gives up.")
    attempts: int = Field(description="How many have been made.")
    error: str | None = Field(description="Why the latest attempt failed.")


class Job(BaseModel):
    """An embedding that is solved in the background."""

    id: str = Field(description="Given by the service.", examples=["6f1c0e9d2b7a48c5a3e4d5f60718293a"])
    name: str | None = Field(description="Given by the caller.")
    status: JobStatus = Field(description="`succeeded`, `failed` and `cancelled` are final.")
    progress: Progress = Field(description="It starts again from zero if another worker takes the job over.")
    error: ProblemDocument | None = Field(description="Why the job failed.")
    created_at: datetime = Field(description="When it was accepted.")
    started_at: datetime | None = Field(description="When a worker first took it.")
    finished_at: datetime | None = Field(description="When it ended.")
    objects: int | None = Field(description="How many it maps. Null only if an old job's files are lost.")
    options: JobOptions | None = Field(description="As submitted, with defaults. Null where `objects` is.")
    callback: JobCallback | None = Field(description="Null without a `callback_url`.")

    @property
    def has_ended(self) -> bool:
        return self.status not in ("queued", "running")


class JobList(BaseModel):
    """A page of the caller's jobs."""

    jobs: list[Job] = Field(description="Newest first.")
    next_cursor: str | None = Field(description="The `cursor` of the next page; null on the last.")

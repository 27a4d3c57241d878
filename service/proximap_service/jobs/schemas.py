"""A job, as callers see it."""

from datetime import datetime
from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel, Field

from proximap import results
from proximap_service.errors import ProblemDocument
from proximap_service.formats.models import result_model

if TYPE_CHECKING:
    Progress = BaseModel
else:
    Progress = result_model(results.Progress)

JobStatus = Literal["queued", "running", "succeeded", "failed", "cancelled"]


class Job(BaseModel):
    """An embedding that is solved in the background."""

    id: str = Field(description="The job's name.", examples=["6f1c0e9d2b7a48c5a3e4d5f60718293a"])
    status: JobStatus = Field(description="`succeeded`, `failed` and `cancelled` are final.")
    progress: Progress = Field(description="It starts again from zero if another worker takes the job over.")
    error: ProblemDocument | None = Field(description="Why the job failed.")
    created_at: datetime = Field(description="When it was accepted.")
    started_at: datetime | None = Field(description="When a worker first took it.")
    finished_at: datetime | None = Field(description="When it ended.")

    @property
    def has_ended(self) -> bool:
        return self.status not in ("queued", "running")


class JobList(BaseModel):
    """A page of the caller's jobs."""

    jobs: list[Job] = Field(description="Newest first.")
    next_cursor: str | None = Field(description="The `cursor` of the next page; null on the last.")

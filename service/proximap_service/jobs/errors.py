"""The problem types of jobs."""

from collections.abc import Iterator
from contextlib import contextmanager

from proximap_service.errors import NotFoundError, ServiceError


class NoSuchJobError(NotFoundError):
    def __init__(self) -> None:
        super().__init__("You have no job with this id. It may have been deleted, or have expired.")


@contextmanager
def unless_deleted() -> Iterator[None]:
    """Turn a missing file into `NoSuchJobError`, since a delete may remove a job's files at any moment."""
    try:
        yield
    except FileNotFoundError:
        raise NoSuchJobError from None


class JobPendingError(ServiceError):
    status, name, title = 409, "job-pending", "Job not finished"


class JobFailedError(ServiceError):
    status, name, title = 409, "job-failed", "Job failed"


class JobCancelledError(ServiceError):
    status, name, title = 409, "job-cancelled", "Job cancelled"


class KeyReusedError(ServiceError):
    status, name, title = 422, "idempotency-key-reused", "Idempotency key reused"


class QueueFullError(ServiceError):
    status, name, title = 429, "queue-full", "Queue full"
    retry_after = 5


class StoreUnavailableError(ServiceError):
    status, name, title = 503, "store-unavailable", "Job store unavailable"
    retry_after = 5
    detail = "The job store cannot be reached. Accepted jobs are safe; try again shortly."

    def __init__(self, reason: str):
        super().__init__(self.detail)
        self.reason = reason  # For the log, not for callers.


class StoreSetupError(StoreUnavailableError):
    """The job store is set up wrongly, and stays unavailable until the operator does what `reason` says."""

    detail = "The job store is set up wrongly. The operator finds what to mend in the service's log."


class WorkerDiedError(ServiceError):
    status, name, title = 500, "worker-died", "Worker died"


class FilesMissingError(ServiceError):
    status, name, title = 500, "job-files-missing", "Job files missing"

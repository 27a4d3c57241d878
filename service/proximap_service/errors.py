"""The service's errors, and the translation of any error into one of them."""

import errno
import logging
from collections.abc import Mapping
from typing import ClassVar

from proximap.errors import InputError, LimitError, TimeLimitError
from proximap_service.formats.errors import UnreadableError, UnsupportedError

logger = logging.getLogger(__name__)


class ServiceError(Exception):
    """The base of the service's errors. A subclass is one problem type."""

    status: ClassVar[int] = 500
    name: ClassVar[str] = "internal-error"
    title: ClassVar[str] = "Internal error"
    retry_after: ClassVar[int] = 1
    field: str | None = None

    def __init__(self, detail: str, headers: Mapping[str, str] | None = None):
        super().__init__(detail)
        self.headers = dict(headers or {})
        if self.status in (429, 503):
            self.headers.setdefault("Retry-After", str(self.retry_after))

    def __reduce__(self) -> tuple[object, ...]:
        """Pickle the error for another process, without the default call of a subclass's constructor."""
        return _rebuilt, (type(self), str(self)), vars(self)


def _rebuilt(kind: type[ServiceError], detail: str) -> ServiceError:
    return kind.__new__(kind, detail)


class UnreadableBodyError(ServiceError):
    status, name, title = 400, "unreadable-body", "Unreadable body"


class UnauthorizedError(ServiceError):
    status, name, title = 401, "unauthorized", "No valid key"


class ForeignOriginError(ServiceError):
    status, name, title = 403, "foreign-origin", "Foreign host or origin"


class NotFoundError(ServiceError):
    status, name, title = 404, "not-found", "Not found"


class WrongMethodError(ServiceError):
    status, name, title = 405, "method-not-allowed", "Method not allowed"


class NotAcceptableError(ServiceError):
    status, name, title = 406, "not-acceptable", "No acceptable type"


class StalledUploadError(ServiceError):
    status, name, title = 408, "stalled-upload", "Stalled upload"


class TooLargeError(ServiceError):
    status, name, title = 413, "too-large", "Over a size limit"


class OutOfTimeError(ServiceError):
    """The work passed a time limit. It is not a 503, which would make clients repeat the request."""

    status, name, title = 413, "out-of-time", "Over a time limit"


class UnsupportedBodyError(ServiceError):
    status, name, title = 415, "unsupported-media-type", "Unsupported media type"


class InvalidInputError(ServiceError):
    status, name, title = 422, "invalid-input", "Invalid input"


class ClientGoneError(ServiceError):
    """The client closed the connection, so nobody receives this error.

    Logs and metrics show it under nginx's code for the same event.
    """

    status, name, title = 499, "client-gone", "Client gone"


class BusyError(ServiceError):
    status, name, title = 503, "busy", "Service busy"


class ProcessDiedError(ServiceError):
    status, name, title = 503, "process-died", "Process died"


class NotReadyError(ServiceError):
    status, name, title = 503, "not-ready", "Service not ready"


class DiskFullError(ServiceError):
    status, name, title = 507, "disk-full", "Disk full"


INPUT_PROBLEMS = (
    (UnsupportedError, UnsupportedBodyError),
    (UnreadableError, UnreadableBodyError),
    (TimeLimitError, OutOfTimeError),
    (LimitError, TooLargeError),
    (InputError, InvalidInputError),
)


def translated(error: Exception) -> ServiceError:
    """Convert any error to a `ServiceError`.

    An unforeseen error gets a generic message, since its own text may hold data.
    """
    match error:
        case ServiceError():
            return error
        case InputError():
            problem = next(kind for cause, kind in INPUT_PROBLEMS if isinstance(error, cause))(str(error))
            problem.field = error.field
            return problem
        case OSError(errno=errno.ENOSPC | errno.EDQUOT | errno.EFBIG):
            return DiskFullError("The service's disk is full. Delete some jobs, or tell the operator.")
        case MemoryError():
            return BusyError("The service ran out of memory. Try again later, or with less data.")
    return ServiceError("The service failed. The operator finds the cause in its log.")


def reported(error: Exception, event: str) -> ServiceError:
    """Convert an error as `translated` does, and log it as `event` if it was unforeseen."""
    if (problem := translated(error)) is not error and problem.status == 500:
        logger.error(event, exc_info=error)
    return problem

"""The size limits of a route, and the refusals that name them."""

from collections.abc import Callable
from dataclasses import dataclass

from proximap.errors import LimitError
from proximap.inputs.containers import objects_of
from proximap.inputs.fields import Limit

# Called with a number of bytes before they are allocated. It may raise to stop the work, so long work also
# calls it with 0 now and then.
Reserve = Callable[[int], None]


def reserve_nothing(size: int) -> None:
    """Do nothing. This is the `Reserve` of callers that keep no account of memory."""


@dataclass(frozen=True)
class Limits:
    """The most that a route accepts.

    Attributes:
        objects: Objects from distances.
        points: Objects from points or edges.
        bytes: The size of a body, once gzip is undone.
        label_length: Characters of a label or group.
        default_seconds: The `time_limit` of a request that names none.
        max_seconds: The cap on `time_limit`.
        jobs: The higher limits of `/v1/jobs`, which a refusal points to. None for that route itself.
    """

    objects: int
    points: int
    bytes: int
    label_length: int = 1000
    default_seconds: float | None = None
    max_seconds: float | None = None
    jobs: "Limits | None" = None

    def check_bytes(self, size: int) -> None:
        if size > self.bytes:
            raise self._refusal("bytes", size, "bytes in a body, once gzip is undone", "MAX_BODY_BYTES")

    def check_objects(self, count: int, *, points: bool = False) -> None:
        if points and count > self.points:
            raise self._refusal("points", count, "objects from points or edges", "MAX_POINTS")
        if not points and count > self.objects:
            raise self._refusal("objects", count, "objects from distances", "MAX_OBJECTS")

    def check_rows(self, count: int) -> None:
        """Refuse a list with an entry per object that is too long for every kind of data."""
        self.check_objects(count, points=self.points >= self.objects)

    def check_field(self, limit: Limit | None, rows: int, columns: int = 0) -> None:
        """Refuse a data field whose part read so far is over its limit.

        A flat list has rows, and no columns.
        """
        match limit:
            case "matrix":
                self.check_objects(max(rows, columns))
            case "condensed":
                self.check_objects(objects_of(rows))
            case "points":
                self.check_objects(rows, points=True)
            case "rows":
                self.check_rows(rows)

    def _refusal(self, name: str, found: int, what: str, setting: str) -> LimitError:
        remedy = "Send less data."
        if self.jobs and found <= getattr(self.jobs, name):
            remedy = f"/v1/jobs takes up to {getattr(self.jobs, name):,}."
        prefix = "PROXIMAP_" if self.jobs else "PROXIMAP_JOB_"
        return LimitError(
            f"The limit is {getattr(self, name):,} {what} ({prefix}{setting}), and this request has at "
            f"least {found:,}. {remedy}"
        )


DEFAULT_JOB_LIMITS = Limits(objects=20_000, points=2_000_000, bytes=8 * 2**30)

"""The size limits of a route, and the refusals that name them."""

from dataclasses import dataclass

from proximap_service.errors import TooLargeError


@dataclass(frozen=True)
class Limits:
    """The most that a route takes. `jobs` has the limits of `/v1/jobs`, unless these are they."""

    objects: int
    points: int
    bytes: int
    label_length: int
    default_seconds: float | None = None
    max_seconds: float | None = None
    jobs: "Limits | None" = None

    def check_bytes(self, size: int) -> None:
        if size > self.bytes:
            raise self._refusal("bytes", size, "bytes in a body, once gzip is undone", "MAX_BODY_BYTES")

    def check_objects(self, count: int, *, points: bool) -> None:
        if points and count > self.points:
            raise self._refusal("points", count, "objects from points", "MAX_POINTS")
        if not points and count > self.objects:
            raise self._refusal("objects", count, "objects from distances", "MAX_OBJECTS")

    def check_rows(self, count: int) -> None:
        """For a list with an entry per object, whichever kind the data turns out to be."""
        self.check_objects(count, points=self.points >= self.objects)

    def _refusal(self, name: str, found: int, what: str, setting: str) -> TooLargeError:
        remedy = "Send less data."
        if self.jobs and found <= getattr(self.jobs, name):
            remedy = f"/v1/jobs takes up to {getattr(self.jobs, name):,}."
        prefix = "PROXIMAP_" if self.max_seconds else "PROXIMAP_JOB_"
        return TooLargeError(
            f"The limit is {getattr(self, name):,} {what} ({prefix}{setting}), and this request has at "
            f"least {found:,}. {remedy}"
        )

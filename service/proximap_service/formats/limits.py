"""What reading one file may cost."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from proximap.errors import LimitError
from proximap_service.formats.errors import TooManyObjectsError

STRING_BYTES = 64  # A Python string and its place in a list, before its characters.


@dataclass(frozen=True)
class FileLimits:
    """The most objects from distances and from points, bytes of arrays, and characters in a label.

    `reserve` is told of bytes before they are taken, and may raise to stop the reading.
    """

    objects: int
    points: int
    bytes: int
    label_length: int = 1000
    reserve: Callable[[int], None] = lambda size: None


class Budget:
    """Holds the reading of one file to its limits."""

    def __init__(self, limits: FileLimits):
        self.limits = limits
        self._taken = 0

    def take(self, size: int) -> None:
        self._taken += size
        if self._taken > self.limits.bytes:
            raise LimitError(
                f"Unpacked, at 8 bytes a number, the file takes at least {self._taken:,} bytes; "
                f"the limit is {self.limits.bytes:,}."
            )
        self.limits.reserve(size)

    def check_objects(self, count: int, *, points: bool = False) -> None:
        limit = self.limits.points if points else self.limits.objects
        if count > limit:
            raise TooManyObjectsError(count, limit, points=points)

    def take_labels(self, labels: Sequence[str], where: Callable[[int], str]) -> None:
        """Account for labels that are kept. `where` names the place of one, by its index."""
        lengths = list(map(len, labels))
        longest = max(lengths, default=0)
        if longest > self.limits.label_length:
            raise LimitError(
                f"The label {where(lengths.index(longest))} is longer than the limit of "
                f"{self.limits.label_length:,} characters."
            )
        self.take(sum(lengths) + STRING_BYTES * len(lengths))

"""What reading one file may cost."""

from collections.abc import Callable, Sequence

from proximap.errors import LimitError
from proximap_service.limits import Limits, Reserve, reserve_nothing

STRING_BYTES = 64  # A Python string and its place in a list, before its characters.


class Budget:
    """Holds the reading of one file to its limits."""

    def __init__(self, limits: Limits, reserve: Reserve = reserve_nothing):
        self._reserve = reserve
        self.limits = limits
        self._taken = 0

    def take(self, size: int) -> None:
        self._taken += size
        if self._taken > self.limits.bytes:
            raise LimitError(
                f"Unpacked, at 8 bytes a number, the file takes at least {self._taken:,} bytes; "
                f"the limit is {self.limits.bytes:,}."
            )
        self._reserve(size)

    def check_objects(self, count: int, *, points: bool = False) -> None:
        self.limits.check_objects(count, points=points)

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

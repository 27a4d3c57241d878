"""What reading one file may cost."""

from collections.abc import Callable, Sequence
from pathlib import Path

from proximap.errors import LimitError
from proximap_service.limits import Limits, Reserve, reserve_nothing

STRING_BYTES = 64  # A Python string and its place in a list, before its characters.


class Budget:
    """Holds the reading of one file to its limits. `spool_dir` is where it may unpack a large part."""

    def __init__(self, limits: Limits, reserve: Reserve = reserve_nothing, spool_dir: Path | None = None):
        self.limits, self.reserve, self.spool_dir = limits, reserve, spool_dir
        self._taken = 0

    def renewed(self) -> "Budget":
        """Return a budget with the same limits, for another file."""
        return Budget(self.limits, self.reserve, self.spool_dir)

    def take(self, size: int) -> None:
        """Account for bytes of the data. Together they must stay within the limit."""
        self._taken += size
        self.check(self._taken)
        self.reserve(size)

    def hold(self, size: int) -> None:
        """Account for a temporary form of the whole data, which is checked against the limit on its own."""
        self.check(size)
        self.reserve(size)

    def check(self, size: int, what: str = "the file") -> None:
        if size > self.limits.bytes:
            raise LimitError(
                f"Unpacked, at 8 bytes a number, {what} takes at least {size:,} bytes; "
                f"the limit is {self.limits.bytes:,}."
            )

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

"""What every source has: numbered lines, and a record of those that were passed over."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from copy import copy
from typing import Self

from proximap_service.formats.budget import Budget
from proximap_service.formats.sources.block import EMPTY

DECLARED_DELIMITER = re.compile(r'"?sep=([\t;|, ])"?[\t;, ]*', re.IGNORECASE)  # Excel's first line.
MOST_LISTED = 1000  # The most skipped lines, or ignored columns, that a result's `reading` lists.
LISTED_CHARACTERS = 200  # How much of each one's text is kept.


class Source(ABC):
    """A file that can be gone through more than once. A row of a sheet or a stored table counts as a line.

    Attributes:
        kind: The format, such as `xlsx`, of a file that is not text.
        size: Roughly how many characters its lines have.
        skipped: The start of each line that was passed over, by number. Copies share it.
    """

    kind: str | None = None
    encoding: str | None = None

    def __init__(self, size: int, budget: Budget, skip_lines: int):
        self.size, self.budget, self._skip = size, budget, skip_lines
        self.skipped: dict[int, str] = {}

    def pass_over(self, number: int, line: str) -> None:
        """Record that a line is not read."""
        if len(self.skipped) < MOST_LISTED and line.strip(EMPTY) and not DECLARED_DELIMITER.fullmatch(line):
            self.skipped[int(number)] = line[:LISTED_CHARACTERS]

    def from_line(self, number: int) -> Self:
        """Return the same source without the lines above this one."""
        source = copy(self)
        source._skip = max(self._skip, number - 1)
        return source

    @abstractmethod
    def raw_lines(self, length: int | None = None) -> Iterator[tuple[int, str]]:
        """Yield each line that is not blank, stripped, for formats with their own comments and quotes.

        With `length`, they end after that many characters.
        """

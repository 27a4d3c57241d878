"""The memory that requests in progress share. Each owner can count on an even part of it."""

import asyncio
from collections import Counter

from proximap_service.errors import BusyError

FULL = "Other requests are using the service's memory. Try again shortly."


class Memory:
    """The memory budget of requests, with what each owner holds and awaits.

    A lone owner may fill it. Another, within its even share, waits for room instead of being refused.
    """

    def __init__(self, budget: int):
        self.budget = budget
        self._held: Counter[str] = Counter()
        self._awaited: Counter[str] = Counter()
        self._changed = asyncio.Event()

    @property
    def taken(self) -> int:
        return self._held.total()

    def has_room(self, size: int, *, is_new: bool = False) -> bool:
        """Tell whether `size` more bytes fit in the budget.

        A request that holds nothing yet (`is_new`) must leave room for those that wait.
        """
        return self.taken + size + (self._awaited.total() if is_new else 0) <= self.budget

    def take(self, owner: str, size: int) -> None:
        if not self.has_room(size):
            raise BusyError(FULL)
        self._held += Counter({owner: size})

    def give_back(self, owner: str, size: int) -> None:
        if size:
            self._held -= Counter({owner: size})
            self._announce()

    def check_share(self, owner: str, size: int) -> None:
        """Refuse an owner that, with `size` more, would have or await more than an even share."""
        owners = {owner, *self._held, *self._awaited}
        if self._held[owner] + self._awaited[owner] + size > self.budget / len(owners):
            raise BusyError(FULL)

    async def wait_for_room(self, owner: str, size: int) -> None:
        """Wait until `size` more bytes fit, or refuse the owner once it is over an even share.

        Shares shrink as owners arrive. Each change checks them again, so that no request waits for ever.
        """
        self._awaited += Counter({owner: size})
        self._announce()
        try:
            while not self.has_room(size):
                self.check_share(owner, 0)
                await self._changed.wait()
        finally:
            self._awaited -= Counter({owner: size})

    def _announce(self) -> None:
        self._changed.set()
        self._changed.clear()

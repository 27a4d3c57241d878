"""A lane of the pool: its places and cores, divided evenly among the owners that want them."""

import asyncio
from collections import Counter, deque

from proximap_service.errors import BusyError


class Lane:
    """A bounded number of places, of which `running` may work while the others wait."""

    def __init__(self, name: str, running: int, waiting: int):
        self.name = name
        self._cores, self._places = running, running + waiting
        self._placed: Counter[str] = Counter()
        self._running: Counter[str] = Counter()
        self._waiting: dict[str, deque[asyncio.Future[None]]] = {}  # The owner served last comes last.

    @property
    def taken(self) -> int:
        return self._placed.total()

    def check_room(self, owner: str) -> None:
        """Refuse a request if the lane is full and its owner already has an even share of the places.

        A lane that others have filled still admits an owner up to that share, so nobody is evicted.
        """
        share = self._places / len({owner, *self._placed})
        if self.taken >= self._places and self._placed[owner] >= share:
            raise BusyError("The service is full. Try again shortly.")

    def enter(self, owner: str) -> None:
        self.check_room(owner)
        self._placed[owner] += 1

    def leave(self, owner: str) -> None:
        self._placed -= Counter([owner])

    async def take_core(self, owner: str) -> None:
        granted = asyncio.get_running_loop().create_future()
        self._waiting.setdefault(owner, deque()).append(granted)
        self._grant_cores()
        try:
            await granted
        except asyncio.CancelledError:
            if not granted.cancelled():  # The core came just before the cancellation.
                self.return_core(owner)
            elif granted in self._waiting.get(owner, ()):
                self._dequeue(owner, granted)
            raise

    def return_core(self, owner: str) -> None:
        self._running -= Counter([owner])
        if owner in self._waiting:
            self._waiting[owner] = self._waiting.pop(owner)
        self._grant_cores()

    def _grant_cores(self) -> None:
        """Give each free core to the oldest request of the owner that has the fewest cores."""
        while self._waiting and self._running.total() < self._cores:
            owner = min(self._waiting, key=self._running.__getitem__)
            self._dequeue(owner, oldest := self._waiting[owner][0])
            if not oldest.cancelled():
                self._running[owner] += 1
                oldest.set_result(None)

    def _dequeue(self, owner: str, request: asyncio.Future[None]) -> None:
        self._waiting[owner].remove(request)
        if not self._waiting[owner]:
            del self._waiting[owner]

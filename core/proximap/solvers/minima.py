"""The lowest maps that many starts have reached, in memory that does not grow with their number."""

from collections.abc import Iterable
from operator import attrgetter

from proximap.solvers.outcome import Outcome, best_of

SAME_MINIMUM = 1e-6  # In normalized stress.
COPIES = 3  # Maps that are kept of one stress. They may differ, as those of symmetric data do.
MOST_HELD, FEWEST_HELD = 8, 3  # Minima.
HELD_VALUES = 2**20  # About how many coordinates are held, if more than the fewest minima are.


class Minima:
    """Outcomes in groups of about equal stress, lowest first.

    Attributes:
        norm: The stress of a map of one dot.
        tried: How many starts have run.
        floor: A stress that is as low as any map's can be expected to be.
        is_final: Whether the lowest map is the answer as it stands.
    """

    def __init__(self, norm: float, values: int, precision: float = 0.0):
        """Start an empty collection of maps that have `values` numbers each.

        Stresses that differ by less than the share `precision` count as equal.
        """
        self.norm, self.tried, self._precision = norm, 0, precision
        self.floor, self.is_final = 0.0, False
        self._held = min(max(HELD_VALUES // (COPIES * values), FEWEST_HELD), MOST_HELD)
        self._groups: list[list[Outcome]] = []

    def __bool__(self) -> bool:
        return bool(self._groups)

    @property
    def lowest(self) -> float:
        return self._groups[0][0].stress

    def add(self, outcomes: Iterable[Outcome]) -> None:
        """Add outcomes to their groups of equal stress, and drop the worst groups."""
        groups: list[list[Outcome]] = []
        bound = -1.0
        for outcome in sorted(
            [*(each for group in self._groups for each in group), *outcomes], key=attrgetter("stress")
        ):
            if outcome.stress > bound:
                groups.append([outcome])
                bound = outcome.stress * (1 + self._precision) + SAME_MINIMUM * self.norm
            elif len(groups[-1]) < COPIES:
                groups[-1].append(outcome)
            else:
                groups[-1][0].starts += outcome.starts
        self._groups = groups[: self._held]

    def join(self, other: "Minima") -> None:
        """Merge in the minima of another search of the same problem.

        The number of starts that is reported stays that of the first search to have any.
        """
        self.add(each for group in other._groups for each in group)
        self.tried, self.floor = self.tried or other.tried, max(self.floor, other.floor)
        self.is_final |= other.is_final

    def reached(self, share: float) -> int:
        """Count the starts that ended within this share of the lowest stress."""
        bound = self.lowest * (1 + share)
        return sum(each.starts for group in self._groups if group[0].stress <= bound for each in group)

    def distinct(self, count: int, share: float = float("inf")) -> list[Outcome]:
        """Return up to `count` minima within this share of the lowest.

        Each counts the starts that reached it.
        """
        bound = self.lowest * (1 + share) if self.lowest else 0.0
        return [
            group[0].changed(starts=sum(each.starts for each in group))
            for group in self._groups[:count]
            if group[0].stress <= bound
        ]

    def best(self) -> Outcome:
        """Return the lowest minimum, with the other maps as its rivals."""
        best = best_of([each for group in self._groups for each in group], self.norm)
        best.starts = max(self.reached(0), 1)
        return best

"""What a layout says of a sample, and the choice among such proposals."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum, auto

from proximap.errors import InputError
from proximap_service.formats.plan import Plan


class Support(IntEnum):
    """How well the cells bear a plan out."""

    NONE = auto()  # They contradict it. It is tried only so that the fault is named.
    DOUBTFUL = auto()  # The shape fits, but something usual is absent, such as a square's even diagonal.
    SHAPE = auto()  # The shape fits, and nothing more can be said.
    RECURRING = auto()  # Values recur in the columns, as this layout's ids do.
    NUMBERED = auto()  # Numbers are taken for names, and that shows more order in the rest.
    EVEN = auto()  # A diagonal is constant.
    NAMED = auto()  # A header repeats the labels.
    CERTAIN = auto()  # No other layout looks so, or the options leave no other.


# What it means that two plans differ in an option.
DOUBTS = {
    "skip_lines": "Line {line} could be a title or the first row.",
    "header": "Line {line} could be a header or the first row.",
    "row_labels": "The first column could hold labels or values.",
    "long": "Each row could be one cell of a long table, or a whole object.",
}


@dataclass(frozen=True)
class Proposal:
    """A plan, or the refusal that stands for it if it is the best.

    Attributes:
        choices: The options that would choose this plan over its rivals, with their values.
        line: That of its first row.
        tie_break: Decides between plans with equal support. The greater wins.
    """

    plan: Plan | InputError
    support: Support
    choices: Mapping[str, object] = field(default_factory=dict)
    line: int = 1
    tie_break: tuple[int, ...] = ()


def choose(proposals: Iterable[Proposal]) -> Plan:
    """Return the best supported plan. If two that an option tells apart fit equally, refuse and name it."""
    found = []
    for proposal in proposals:
        found.append(proposal)
        if proposal.support is Support.CERTAIN:
            break
    best = max(found, key=_rank)
    for other in found if best.support is not Support.NONE else ():
        differing = (
            name for name in DOUBTS if other.choices.get(name, mine := best.choices.get(name)) != mine
        )
        if _rank(other) == _rank(best) and (
            option := next(filter(best.choices.__contains__, differing), None)
        ):
            raise _doubt(option, best, other)
    if isinstance(best.plan, InputError):
        raise best.plan
    return best.plan


def _rank(proposal: Proposal) -> tuple[Support, tuple[int, ...]]:
    return proposal.support, proposal.tie_break


def _doubt(option: str, *rivals: Proposal) -> InputError:
    line = min(each.line for each in rivals)
    values = (each.choices[option] for each in rivals)
    choices = " or ".join(
        f"{option}={str(each).lower() if isinstance(each, bool) else each}" for each in values
    )
    return InputError(f"{DOUBTS[option].format(line=line)} Say which with {choices}.", field=option)

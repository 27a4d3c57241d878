"""A result's warnings as one header, for the replies whose format has no place for them."""

import json
from bisect import bisect_right
from collections.abc import Sequence

from proximap.results import Notice

NAME = "Proximap-Warnings"
MOST_BYTES = 2000  # By default, nginx refuses a reply whose headers pass 4 KiB in all.
CUT = "..."


def header_of(warnings: Sequence[Notice]) -> str:
    """Return the warnings as a JSON list in printable ASCII, or the empty string if there are none.

    The longest messages are cut until the list fits. If even the codes alone do not, the last are left out.
    """
    kept = list(warnings)
    while len(_encoded(kept, 0)) > MOST_BYTES:
        kept.pop()
    if not kept:
        return ""
    too_long = bisect_right(range(MOST_BYTES), MOST_BYTES, key=lambda length: len(_encoded(kept, length)))
    return _encoded(kept, too_long - 1)


def _encoded(warnings: Sequence[Notice], length: int) -> str:
    """Write the list, with at most `length` characters of each message. JSON escapes all but ASCII text."""
    listed = [
        {"code": each.code, "message": each.message[:length] + CUT * (len(each.message) > length)}
        for each in warnings
    ]
    return json.dumps(listed, separators=(",", ":"))

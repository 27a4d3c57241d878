"""Reading a tree in the Newick format.

No library is used: the light ones recurse, and so fail on a deep tree, and the others would double the
install.
"""

import math
import re
from typing import NamedTuple

import numpy as np

from proximap.arrays import Floats, Integers
from proximap.errors import InputError, quoted

FIELD = "tree"
QUOTED = r"'(?:[^']|'')*+'"
SKIPPED = r"(?:\s|\[[^\]]*+\])*+"  # Blanks, and comments in brackets.
# The brackets that open before a node, its name, its length, and the mark that ends it.
NODE = re.compile(
    rf"(?P<opening>(?:{SKIPPED}\()*+){SKIPPED}(?P<name>{QUOTED}|[^][(),:;']*+){SKIPPED}"
    rf"(?::{SKIPPED}(?P<length>[^][(),:;\s]*+){SKIPPED})?(?P<end>[,);]|\Z)"
)
COMMENT = re.compile(r"\[[^\]]*+\]")


class Tree(NamedTuple):
    """The tips' names, and for each branch the range of the tips below it and its length."""

    tips: list[str]
    starts: Integers
    ends: Integers
    lengths: Floats
    root_children: int


def read_newick(text: str) -> Tree:
    tips: list[str] = []
    branches: list[tuple[int, int, float]] = []
    open_starts: list[int] = []  # The first tip of each clade that has not been closed.
    at, end, root_children = 0, ",", 0
    while end in (",", ")"):
        if not (node := NODE.match(text, at)) or (end == ")" and node["opening"]):
            raise _malformed(text, at, "this is no name, length or bracket")
        if end == ")":
            start = open_starts.pop()
        else:
            open_starts += [start := len(tips)] * COMMENT.sub("", node["opening"]).count("(")
            name = node["name"].strip()
            tips.append(name[1:-1].replace("''", "'") if name.startswith("'") else name)
        if (not open_starts) != ((end := node["end"]) in (";", "")):
            raise _malformed(text, node.start("end"), "its brackets do not pair up")
        root_children += len(open_starts) == 1
        branches.append((start, len(tips), _length_of(node, is_root=not open_starts)))
        at = node.end()
    if COMMENT.sub("", text[at:]).strip():
        raise _malformed(text, at, "more follows the first tree. Send one")
    starts, ends, lengths = map(np.array, zip(*branches, strict=True))
    return Tree(tips, starts, ends, lengths, root_children)


def _length_of(node: re.Match[str], *, is_root: bool) -> float:
    try:
        length = float(node["length"] or (0 if is_root else math.nan))
    except ValueError:
        length = math.nan
    if not 0 <= length < 1e100:
        fault = "a negative length. Set such lengths to 0" if length < 0 else "no length, which UniFrac needs"
        place = (
            quoted(node["name"].strip()) if node["name"].strip() else f"character {node.start('end') + 1:,}"
        )
        raise InputError(f"In `tree`, the branch at {place} has {fault}.", field=FIELD)
    return length


def _malformed(text: str, at: int, cause: str) -> InputError:
    return InputError(
        f"`tree` must be Newick, such as ((a:1,b:2):1,c:3); but at character {at + 1:,} "
        f"({quoted(text[at : at + 20])}) {cause}.",
        field=FIELD,
    )

"""What a file says of its values, in a column's name or in a caption: that higher ones mean closer."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from proximap.arrays import Floats
from proximap.errors import quoted
from proximap.inputs.values import largest_of
from proximap_service.formats.result import FileData

MEASURE = r"similarit(?:y|ies)|identit(?:y|ies)|correlations?|ani|aai"
IN_NAME = re.compile(rf"\b(?:{MEASURE}|sim|corr?|ibs|pident|tanimoto)\b|^(?:pearson|spearman)(?: r| rho)?$")
MENTION = "from|on|of|in|by|to|for|with|using|see|cf|not|than|versus|vs|derived|based"
# A caption may only mention what the values were made from, so it has to name the table itself.
IN_CAPTION = re.compile(
    rf"^(?:(?!(?:{MENTION})\b)\w+ ){{0,5}}(?:{MEASURE}) (?:matrix|table|ratings|scores)\b"
    rf"(?! (?:is|was|are|were)\b)|^(?:\w+ )?(?:{MEASURE})$"
)
OPPOSITE = re.compile(
    r"dist|dis[\W_]?sim|non[\W_]?(?:sim|ident)|diverg|differ|minus|inver|complement|recipro|turnover|negat"
    r"|\b1(?:00)? ?[-−–]|p.?val",
    re.IGNORECASE,
)
CORRELATION = re.compile(r"\b(?:correlations?|corr?|pearson|spearman)\b")
IDENTITY = re.compile(r"\b(?:identit(?:y|ies)|ani|aai|pident)\b")
PERCENT = re.compile(r"\b(?:percent|percentage|pct)\b")
STRENGTH_NAMES = ("strength", "count")
TIE_NAMES = {*STRENGTH_NAMES, "weight"}


def with_edge_values(found: FileData, name: str, is_weight: bool = False) -> FileData:
    """Add what the name of a graph's values says: that they are strengths, or that they could be either."""
    assert found.data.edges is not None
    edges, meaning = found.data.edges, name.casefold()
    if meaning in STRENGTH_NAMES:
        return replace(found, implied={**found.implied, "edge_values": "strength"})
    if not (is_weight or meaning == "weight") or not varies(edges.distance[edges.first != edges.second]):
        return found
    message = (
        f"The edges' {quoted(name)} could be a strength or a length. Pass edge_values=strength if a higher "
        "one means closer, and edge_values=length if it means farther."
    )
    return replace(found, undecided={"edge_values": message})


def varies(values: Floats) -> bool:
    """Tell whether the values that are not missing differ."""
    return bool(np.fmin.reduce(values, initial=np.inf) < np.fmax.reduce(values, initial=-np.inf))


def names_similarity(name: str) -> bool:
    return IN_NAME.search(_words(name)) is not None and not OPPOSITE.search(name)


def stated_similarity(name: str, captions: Iterable[str], values: Floats) -> dict[str, Any]:
    """Return the options that the name of the values implies, or else the titles and notes around them.

    `similarity_max` is left open where the scale is unknown, as with ratings. The core then takes it
    from the diagonal, or asks for it.
    """
    if names_similarity(name):
        stated = _words(name)
    else:
        captions = list(captions)
        stated = " ".join(filter(IN_CAPTION.search, map(_words, captions)))
        if not stated or any(map(OPPOSITE.search, [name, *captions])):
            return {}
    if CORRELATION.search(stated):
        return {"similarity": "correlation"}
    largest = largest_of(values)
    if largest <= 100 and (PERCENT.search(stated) or (largest > 1 and IDENTITY.search(stated))):
        return {"similarity": "complement", "similarity_max": 100}
    return {"similarity": "complement"} | ({"similarity_max": 1} if largest <= 1 else {})


def _words(text: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).replace("%", " percent ")
    return " ".join(re.findall(r"[a-z]+", spaced.lower()))

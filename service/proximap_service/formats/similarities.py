"""Whether a file says, in a column's name or in a caption, that its values are similarities."""

import re
from collections.abc import Iterable
from typing import Any

from proximap.arrays import Floats
from proximap.inputs.values import largest_of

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


def names_similarity(name: str) -> bool:
    return IN_NAME.search(_words(name)) is not None and not OPPOSITE.search(name)


def stated_similarity(name: str, captions: Iterable[str], values: Floats) -> dict[str, Any]:
    """The options that the name of the values implies, or else the titles and notes around them.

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

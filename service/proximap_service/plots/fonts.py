"""Users' text in a picture: what is shown of it, and in which of the machine's fonts."""

import re
from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np
from matplotlib.figure import Figure
from matplotlib.font_manager import FontEntry, FontProperties, fontManager
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

from proximap.arrays import Integers

LONGEST = 60
LINE_BREAKS = re.compile(r"[\t\n\r]+")
NOT_IN_XML = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
# Both come with matplotlib. The second has a box for every character.
FIRST_FONT, LAST_FONT = "DejaVu Sans", "Last Resort High-Efficiency"


def shown(text: str, longest: int = LONGEST) -> str:
    """Return the text on one line, cut to `longest` characters, with those that XML forbids replaced."""
    text = NOT_IN_XML.sub("\ufffd", LINE_BREAKS.sub(" ", text))
    return text if len(text) <= longest else f"{text[: longest - 1]}…"


def abridged(text: str, longest: int) -> str:
    """Shorten a text by cutting out its middle, since names such as lineages differ only at their ends."""
    head = longest // 3
    return shown(text if len(text) <= longest else f"{text[:head]}…{text[head + 1 - longest :]}", longest)


def font_for(texts: Iterable[str], size: float) -> FontProperties:
    """Return a font with a list of families that covers all characters of the texts.

    matplotlib falls back only along such a list.
    """
    missing = np.array(sorted(set(map(ord, "".join(texts)))), dtype=np.int64)
    families = []
    for entry in _fonts():
        if not len(missing):
            break
        if (found := np.isin(missing, _characters(entry))).any():
            families.append(entry.name)
            missing = missing[~found]
    families = [FIRST_FONT, *families, *[LAST_FONT] * bool(len(missing)), "sans-serif"]
    return FontProperties(family=list(dict.fromkeys(families)), size=size)


def width_of(text: str, font: FontProperties) -> float:
    return text_to_path.get_text_width_height_descent(text, font, ismath=False)[0]


def wrapped(parts: Sequence[str], separator: str, font: FontProperties, width: float) -> list[str]:
    """Join the parts into as few lines of about this width as will do."""
    if (whole := width_of(text := separator.join(parts), font)) <= width:
        return [text]
    lines, longest = [parts[0]], 0.95 * len(text) * width / whole  # Measuring each word would be slow.
    for part in parts[1:]:
        joined = lines[-1] + separator + part
        lines[-1:] = [joined] if len(joined) <= longest else [lines[-1], part]
    return lines


def pdf_font_type(figure: Figure) -> int:
    """Choose the PDF font type: TrueType (42), which journals ask for, or else Type 3.

    Type 3 is for figures with a font that has PostScript outlines, as Noto's CJK ones do. matplotlib would
    declare such a font as TrueType, and strict viewers would then leave its text out.
    """
    families = {family for text in figure.findobj(Text) for family in text.get_fontfamily()}
    return 42 if all(_is_truetype(entry) for entry in _fonts() if entry.name in families) else 3


def _is_truetype(entry: FontEntry) -> bool:
    profile = FT2Font(entry.fname, face_index=entry.index).get_sfnt_table("maxp")
    return profile is not None and profile["version"] == (1, 0)  # PostScript outlines have version 0.5.


@cache
def _fonts() -> list[FontEntry]:
    """Return the regular face of each installed font family, in the order in which to try them."""
    plain = {
        entry.name: entry
        for entry in fontManager.ttflist
        if (entry.style, entry.weight, entry.stretch) == ("normal", 400, "normal") and entry.name != LAST_FONT
    }
    names = sorted(plain, key=lambda name: (name != FIRST_FONT, not name.startswith("Noto Sans"), name))
    return [plain[name] for name in names]


@cache
def _characters(entry: FontEntry) -> Integers:
    try:
        return np.fromiter(FT2Font(entry.fname, face_index=entry.index).get_charmap(), np.int64)
    except OSError:  # matplotlib's list of fonts outlives one that is removed.
        return np.empty(0, np.int64)

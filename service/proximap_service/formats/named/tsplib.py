"""TSPLIB (Reinelt 1995): `KEY: value` lines, then sections of edge weights or of the nodes' coordinates."""

import re

import numpy as np
import scipy

from proximap.arrays import Floats
from proximap.errors import InputError, quoted
from proximap.inputs.data import Data
from proximap_service.formats.named.declared import declared_count, declared_matrix
from proximap_service.formats.named.runs import NumberRun
from proximap_service.formats.options import FileOptions
from proximap_service.formats.outlines import SQUARE, Outline
from proximap_service.formats.result import FileData
from proximap_service.formats.sources.source import Source

SIGNATURE = re.compile(
    r"\A(?:NAME|TYPE|COMMENT|DIMENSION|EDGE_WEIGHT_\w+)\b(?s:.*)\n(?:EDGE_WEIGHT|NODE_COORD)_[A-Z]+\b"
)
KEYWORD = re.compile(r"([A-Z][A-Z_]{2,})\b\s*:?\s*(.*)")
# A triangle by columns is the other one by rows.
OUTLINES = {
    "FULL_MATRIX": SQUARE,
    **dict.fromkeys(["UPPER_ROW", "LOWER_COL"], Outline("upper", shorter=1)),
    **dict.fromkeys(["LOWER_ROW", "UPPER_COL"], Outline("lower", shorter=1)),
    **dict.fromkeys(["UPPER_DIAG_ROW", "LOWER_DIAG_COL"], Outline("upper")),
    **dict.fromkeys(["LOWER_DIAG_ROW", "UPPER_DIAG_COL"], Outline("lower")),
}
METRICS = {
    "EUC": "euclidean",
    "CEIL": "euclidean",
    "ATT": "euclidean",
    "MAN": "manhattan",
    "MAX": "chebyshev",
}
EARTH_RADIUS = 6378.388  # The format's own, in kilometres.

Settings = dict[str, tuple[str, int]]  # Each one's value and line.


def read(text: Source, options: FileOptions) -> FileData:
    """Read the explicit weights, or the nodes' coordinates with their metric."""
    settings: Settings = {}
    runs = {name: NumberRun(text.budget) for name in ("EDGE_WEIGHT_SECTION", "NODE_COORD_SECTION")}
    section = ""
    for number, line in text.raw_lines():
        if keyword := KEYWORD.fullmatch(line):
            section, line = keyword.groups()
            if section in ("DIMENSION", "EDGE_WEIGHT_TYPE", "EDGE_WEIGHT_FORMAT"):
                settings[section] = (line, number)
        if section in runs:
            runs[section].add(number, line.split())
    value, number = _setting(settings, "DIMENSION")
    count = declared_count(value, "DIMENSION", number)
    kind, number = _setting(settings, "EDGE_WEIGHT_TYPE")
    is_points = kind.partition("_")[0] in METRICS
    text.budget.check_objects(count, points=is_points)
    if options.input == "points" and not is_points:
        raise InputError(
            f"Line {number} says that this file gives distances. Leave `input` out.", field="input"
        )
    if kind == "EXPLICIT":
        return _explicit(runs["EDGE_WEIGHT_SECTION"], settings, count)
    if not is_points and kind != "GEO":
        raise InputError(f"The EDGE_WEIGHT_TYPE {quoted(kind)} on line {number} is not read. Use EXPLICIT.")
    run, width = runs["NODE_COORD_SECTION"], 4 if kind.endswith("3D") else 3
    for line_number, length in zip(run.lines, np.diff(run.starts, append=run.count), strict=True):
        if length != width:
            raise InputError(f"Line {line_number} should have a node's number and {width - 1} coordinates.")
    table = run.values(count * width, f"{count:,} nodes").reshape(count, width)
    labels, points = [f"{node:.0f}" for node in table[:, 0]], table[:, 1:].copy()
    if kind == "GEO":
        text.budget.take(4 * count * count)
        return FileData(Data(condensed=_great_circles(points), labels=labels), "condensed", label_column="1")
    data = Data(points=points / np.sqrt(10) if kind == "ATT" else points, labels=labels)
    implied = {"metric": METRICS[kind.partition("_")[0]]}
    return FileData(data, "points", lambda row, column: run.place(row * width + column + 1), implied, "1")


def _setting(settings: Settings, name: str) -> tuple[str, int]:
    if name not in settings:
        raise InputError(f"This TSPLIB file lacks the line that gives its {name}.")
    return settings[name]


def _explicit(run: NumberRun, settings: Settings, count: int) -> FileData:
    name, number = _setting(settings, "EDGE_WEIGHT_FORMAT")
    if name not in OUTLINES:
        raise InputError(f"The EDGE_WEIGHT_FORMAT on line {number} must be one of {', '.join(OUTLINES)}.")
    found = declared_matrix(run, OUTLINES[name], count)
    if OUTLINES[name] == SQUARE:  # No tour uses the diagonal, so it often holds a large number.
        np.fill_diagonal(np.asarray(found.data.distances), 0)
    return found


def _great_circles(places: Floats) -> Floats:
    """Return the distances between places that are written as degrees, then minutes after the point."""
    degrees = np.trunc(places)
    with np.errstate(all="ignore"):
        latitude, longitude = np.radians(degrees + (places - degrees) * 100 / 60).T
        ring = np.cos(latitude)
        arcs = scipy.spatial.distance.pdist(
            np.column_stack([ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)])
        )
    arcs /= 2
    np.arcsin(np.minimum(arcs, 1, out=arcs), out=arcs)
    arcs *= 2 * EARTH_RADIUS
    return arcs

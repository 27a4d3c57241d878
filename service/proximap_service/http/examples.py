"""What the OpenAPI document shows of each operation's bodies. A test sends each example."""

from typing import Any

NPZ = "An .npz whose arrays are named as the JSON's fields"
DATA = "Delimited text, a format such as PHYLIP or NEXUS, .xlsx, Parquet, Arrow, BIOM, .qza, .npy or .npz."
FILES = {
    "embed": DATA,
    "evaluate": f"{NPZ}, or a table of `coordinates` with `from_job`.",
    "align": f"{NPZ}.",
    "project": f"{NPZ}, or a table of the new objects with `from_job`.",
}
MAIN_PARTS = {
    "embed": f"{DATA} Leave it out with `from_job`.",
    "evaluate": f"{DATA} Leave it out with `from_job`.",
    "align": "The map to move: a result, or a table of positions.",
    "project": "A table of the new objects.",
}

# The corners of a 3 by 4 rectangle.
DISTANCES = [[0, 3, 5, 4], [3, 0, 4, 5], [5, 4, 0, 3], [4, 5, 3, 0]]
CORNERS = [[0, 0], [3, 0], [3, 4], [0, 4]]
LABELS = ["A", "B", "C", "D"]

EXAMPLES: dict[str, dict[str, Any]] = {
    "embed": {
        "distances": {"summary": "A distance matrix", "value": {"labels": LABELS, "distances": DISTANCES}},
        "classical": {
            "summary": "Classical scaling of a condensed matrix, with all eigenvalues",
            "value": {"condensed": [3, 5, 4, 4, 5, 3], "method": "classical", "include": ["spectrum"]},
        },
        "pairs": {
            "summary": "Known pairs, with one missing",
            "value": {
                "pairs": {"from": list("AAABC"), "to": list("BCDCD"), "distance": [3, 5, 4, 4, 3]},
            },
        },
        "edges": {
            "summary": "A graph: a square with a tail",
            "value": {"edges": {"from": list("ABCDD"), "to": list("BCDAE")}},
        },
        "points": {
            "summary": "Rows of features, by Geometric MDS",
            "value": {
                "points": [[5.1, 3.5, 1.4], [4.9, 3.0, 1.4], [7.0, 3.2, 4.7], [6.4, 3.2, 4.5]],
                "groups": ["small", "small", "large", "large"],
                "standardize": True,
                "method": "geometric",
            },
        },
    },
    "evaluate": {
        "square": {
            "summary": "How badly a square fits a rectangle's distances",
            "value": {"distances": DISTANCES, "coordinates": [[0, 0], [4, 0], [4, 4], [0, 4]]},
        },
    },
    "align": {
        "three_known": {
            "summary": "Three of four positions are known",
            "value": {"coordinates": CORNERS, "target": [[10, 10], [10, 16], [2, 16], None]},
        },
    },
    "project": {
        "centre": {
            "summary": "A new object, equally far from every corner",
            "value": {"coordinates": CORNERS, "distances": [[2.5, 2.5, 2.5, 2.5]]},
        },
    },
}

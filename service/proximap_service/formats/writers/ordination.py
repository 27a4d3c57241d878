"""A map in scikit-bio's ordination format, which Emperor and QIIME 2 read."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from proximap.arrays import Floats
from proximap.results import Embedding, FeatureFit, VariableFit
from proximap_service.formats.writers.map_csv import row_blocks

# The format has no quotes, and its reader strips each line.
BREAKS_A_LINE = re.compile(r"[\t\n\r]|^\s")


def ordination(result: Embedding, names: Sequence[str] | None = None) -> Iterator[bytes]:
    """Yield the file's sections in blocks."""
    eigenvalues, shares = _axes(result)
    for title, values in (("Eigvals", eigenvalues), ("Proportion explained", shares)):
        cells = "\t".join(map(repr, values.tolist()))
        yield f"{title}\t{len(values)}\n{cells}\n\n".encode()
    yield from _section("Species", *_features(result))
    yield from _section("Site", result.coordinates, result.labels)
    yield from _section(
        "Biplot", np.array(list(_arrows(result.variables or ()).values())), None, has_ids=False
    )
    yield b"Site constraints\t0\t0\n"


def _axes(result: Embedding) -> tuple[Floats, Floats]:
    """Return the eigenvalues and their shares. An iterative map has its axes' sums of squares instead."""
    if result.eigenvalues is not None and result.trace_share is not None:
        # db-RDA's spectrum has only the constrained axes, whose shares are of the whole sum of squares.
        whole = None if result.constraint else result.spectrum
        return result.eigenvalues, whole.explained if whole else result.trace_share
    squares = len(result.coordinates) * result.coordinates.var(axis=0)
    return squares, squares / (squares.sum() or 1)


def _features(result: Embedding) -> tuple[Floats, list[str]]:
    """Return the features' weighted averages, or else their arrows. Emperor draws either as arrows."""
    placed = {fit.name: fit.position for fit in result.features or () if fit.position is not None}
    if not placed:
        placed = _arrows(result.features or ())
    return np.array(list(placed.values())), list(placed)


def _arrows(fits: Sequence[FeatureFit | VariableFit]) -> dict[str, Floats]:
    """Return arrows as vegan draws them: each is as long as its correlation with the map."""
    return {fit.name: fit.direction * (fit.r2 or 0) ** 0.5 for fit in fits if fit.direction is not None}


def _section(
    title: str, table: Floats, ids: Sequence[str] | None, *, has_ids: bool = True
) -> Iterator[bytes]:
    rows, columns = table.shape if table.size else (0, 0)
    yield f"{title}\t{rows}\t{columns}\n".encode()
    for labels, cells in row_blocks(table, ids) if rows else ():
        starts = [f"{_id(label)}\t" if has_ids else "" for label in labels]
        yield "".join(
            start + row.replace(",", "\t") + "\n" for start, row in zip(starts, cells, strict=True)
        ).encode()
    yield b"\n"


def _id(label: str) -> str:
    """Return a label in which what would break the line is written as its escape in Python."""
    return BREAKS_A_LINE.sub(lambda found: ascii(found[0])[1:-1].replace(" ", r"\x20"), label) or '""'

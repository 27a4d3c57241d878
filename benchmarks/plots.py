"""The time and size of each plot, beside matplotlib's plain scatter plot of the same map."""

import io
from collections.abc import Callable, Iterator
from functools import partial
from typing import get_args

import numpy as np
from matplotlib.figure import Figure

import proximap
from benchmarks.timing import duration, print_table, timed
from proximap_service.plots.details import details_of
from proximap_service.plots.drawing import DOTS_PER_INCH, draw
from proximap_service.plots.options import MEDIA_TYPES, Kind, MapOptions
from proximap_service.plots.parts import completed
from proximap_service.plots.shares import with_spectrum

SIZES = (8, 700, 100_000, 1_000_000)
STUDIES = (20, 500, 3000)
MOST_PLAIN_VECTOR = 100_000  # A million dots would take minutes.


def measured(make: Callable[[], bytes], repeats: int = 3) -> str:
    taken, image = timed(make, repeats)
    return f"{duration(taken)}, {len(image) / 1000:,.0f} kB"


def ours(embedding: proximap.Embedding, data: proximap.Data, kind: Kind, form: str) -> bytes:
    return draw(completed(embedding, kind, lambda: data), kind, MapOptions.parse({"format": form}))


def plain(coordinates: np.ndarray, classes: np.ndarray, form: str) -> bytes:
    figure = Figure(figsize=(9, 7.5))
    figure.subplots().scatter(*coordinates.T, c=classes, s=4, linewidths=0)
    figure.savefig(image := io.BytesIO(), format=form, dpi=DOTS_PER_INCH[form])
    return image.getvalue()


def rows() -> Iterator[list[str]]:
    random = np.random.default_rng(0)
    for size in SIZES:
        classes = random.integers(5, size=size)
        data = proximap.Data(
            points=2 * random.normal(size=(5, 8))[classes] + random.normal(size=(size, 8)),
            labels=[f"sample {index}" for index in range(size)],
            groups=[f"class {index}" for index in classes],
        )
        options = proximap.Options(method="geometric" if size < 1000 else "classical")
        embedding = proximap.solve(proximap.prepare(data, options))
        for form in MEDIA_TYPES:
            cells = [measured(partial(ours, embedding, data, kind, form)) for kind in get_args(Kind)]
            skipped = form != "png" and size > MOST_PLAIN_VECTOR
            peer = "not run" if skipped else measured(partial(plain, embedding.coordinates, classes, form), 1)
            yield [f"{size:,}", form, cells[0], peer, *cells[1:]]


def study_row(size: int) -> list[str]:
    """The default figure of a count table with metadata, and the eigenvalues for its axes."""
    random = np.random.default_rng(0)
    sites, ph = random.integers(4, size=size), random.normal(size=size)
    logs = random.normal(size=(4, 300))[sites] + np.outer(ph, random.normal(0, 0.5, 300))
    variables = [proximap.Variable("pH", numbers=ph)]
    data = proximap.Data(
        points=random.poisson(np.exp(logs)), groups=[f"site {site}" for site in sites], variables=variables
    )
    options = proximap.Options(
        method="classical", metric="braycurtis", include=("variables", "features"), permutations=99
    )
    embedding = proximap.solve(proximap.prepare(data, options))
    details = details_of(embedding, data, variables)
    taken, _ = timed(partial(with_spectrum, embedding, data), 1)
    drawings = [partial(draw, embedding, "map", MapOptions(format=form), details) for form in MEDIA_TYPES]
    return [f"{size:,}", *map(measured, drawings), duration(taken)]


def main() -> None:
    print("Objects have labels and groups. The Shepard and scree plots start from the data.")
    print_table(("Objects", "Format", "Map", "Plain scatter", "Shepard", "Trace", "Scree"), rows())
    print_table(("Samples", *MEDIA_TYPES, "Eigenvalues, once a job"), map(study_row, STUDIES))


if __name__ == "__main__":
    main()

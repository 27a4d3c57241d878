"""Reading text files, against pandas.read_csv on the same bytes."""

import io
import time
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import orjson
import pandas as pd
from scipy.spatial.distance import pdist, squareform

from benchmarks.timing import duration, print_table
from proximap_service.formats.options import FileOptions
from proximap_service.formats.reader import read_file
from proximap_service.limits import Limits

LIMITS = Limits(objects=20_000, points=2_000_000, bytes=8 << 30)


def table(values: np.ndarray, *, after: str = "") -> bytes:
    """CSV with a label before each row."""
    rows = orjson.dumps(values, option=orjson.OPT_SERIALIZE_NUMPY).decode()[2:-2].split("],[")
    names = [f"s{column}" for column in range(values.shape[1])] + ["kind"] * bool(after)
    lines = [",".join(["id", *names])] + [f"s{index},{row}{after}" for index, row in enumerate(rows)]
    return "\n".join(lines).encode()


def cases() -> Iterator[tuple[str, bytes, FileOptions, dict[str, str], str]]:
    rng = np.random.default_rng(0)
    square = squareform(pdist(rng.normal(size=(2000, 10))))
    plain, points, target = FileOptions(), FileOptions(input="points"), "2×"
    yield "8 × 8", table(square[:8, :8].copy()), plain, {}, ""
    yield "2,000 × 2,000, 17 digits", table(square), plain, {}, target
    yield "2,000 × 2,000, 4 decimals", table(square.round(4)), plain, {}, target
    yield "2,000 × 2,000, whole numbers", table((100 * square).astype(int)), plain, {}, target
    european = table(square.round(4)).replace(b",", b";").replace(b".", b",")
    yield "2,000 × 2,000, decimal commas", european, plain, {"sep": ";", "decimal": ","}, target
    gaps = table(np.where(rng.random(square.shape) < 0.1, np.nan, square.round(4))).replace(b"null", b"NA")
    yield "2,000 × 2,000, a tenth NA", gaps, plain, {}, target
    first, second = (side.tolist() for side in np.triu_indices(2000, 1))
    pairs = map("s{},s{},{}".format, first, second, squareform(square).round(4).tolist())
    yield "1,999,000 pairs", "\n".join(["from,to,distance", *pairs]).encode(), plain, {}, "1×"
    for size, width in ((1_000_000, 5), (300_000, 30), (30_000, 300)):
        body = table(rng.normal(size=(size, width)).round(5), after=",a")
        yield f"{size:,} × {width} features, labels and groups", body, points, {}, "1×"


def cpu_seconds(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return min(times)


def rows() -> Iterator[tuple[str, ...]]:
    for name, body, options, dialect, target in cases():
        repeats = 50 if len(body) < 10_000 else 3
        ours = cpu_seconds(partial(read_file, io.BytesIO(body), options, LIMITS), repeats)
        peer = cpu_seconds(lambda: pd.read_csv(io.BytesIO(body), index_col=0, **dialect), repeats)  # noqa: B023
        yield name, duration(ours), duration(peer), f"{peer / ours:.2f}", target


def main() -> None:
    print_table(("File", "proximap", "`pandas.read_csv`", "×", "Target"), rows())


if __name__ == "__main__":
    main()

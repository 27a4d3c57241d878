import tracemalloc

import numpy as np
import pytest

from proximap import Data, Options, Pairs, Rows, embed, memory_needed
from proximap_service.formats.writers import to_json
from proximap_service.jobs.contents import fingerprint, read_request, read_result, write_request, write_result

VALUES = np.array([3.0, 4.0, 5.0])
POINTS = np.random.default_rng(0).random((3000, 2))
# The digests are those of the first release.
REQUESTS = [
    (Data(condensed=VALUES), Options(), "f4ec9cedc0ce61f4"),
    (
        Data(Rows(VALUES, np.array([1, 2])), labels=list("abc"), groups=list("xxy"), initial=np.eye(3, 2)),
        Options(seed=3),
        "e261a92eb4f2ba07",
    ),
    (
        Data(
            pairs=Pairs(np.array([0, 0, 1]), np.array([1, 2, 2]), VALUES), labels=list("abc"), weights=VALUES
        ),
        Options(transform="ordinal"),
        "9e35eb381b513a3a",
    ),
]


@pytest.mark.parametrize(("data", "options", "digest"), REQUESTS)
def test_a_request_keeps_its_fingerprint_across_releases_and_storage(tmp_path, data, options, digest):
    write_request(tmp_path / "job", data, options)
    stored = read_request(tmp_path / "job")
    assert (
        fingerprint(data, options, None)[:16] == fingerprint(stored.data, stored.options, None)[:16] == digest
    )


def peak_of(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("filler", ["", "x" * 900, "é" * 900, "x" * 900 + "🌍", "\x01" * 900], ids=len)
def test_the_memory_of_labels_is_known_before_it_is_taken(tmp_path, filler):
    labels = [f"{filler}{number}" for number in range(len(POINTS))]
    data, options = Data(points=POINTS, labels=labels, groups=labels), Options(method="classical")
    result = embed(points=POINTS, labels=labels, groups=labels, method="classical")
    for_labels = memory_needed(data, options) - memory_needed(Data(points=POINTS), options)
    assert peak_of(lambda: to_json(result)) < for_labels + 2**19
    write_request(tmp_path / "job", data, options)
    write_result(tmp_path / "result", result)
    for read, folder in ((read_request, "job"), (read_result, "result")):
        reserved = []
        peak = peak_of(lambda: read(tmp_path / folder, reserved.append))  # noqa: B023
        assert peak < sum(reserved) + 2**21

"""scikit-bio's ordination format as input."""

import io
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import pdist

import proximap
from proximap.errors import LimitError
from proximap_service.formats.errors import UnreadableError
from proximap_service.formats.writers.ordination import ordination
from tests.service.formats.writing import LIMITS, read

LABELS = ["Köln", "a\tb", " c", "d\r\ne", "\xa0f", "007", "Site", r"a\x41"]
DISTANCES = pdist(np.random.default_rng(0).normal(size=(len(LABELS), 3)))


@pytest.fixture(scope="module")
def result():
    return proximap.embed(condensed=DISTANCES, labels=LABELS, method="classical")


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_our_own_file_gives_the_map_back(result, line_end):
    data = read(b"".join(ordination(result)).replace(b"\n", line_end), input="points").data
    assert (data.labels, data.reading.format) == (LABELS, "ordination")
    np.testing.assert_array_equal(data.points, result.coordinates)


@pytest.mark.filterwarnings("ignore")
def test_a_file_of_scikit_bio_with_species():
    methods = pytest.importorskip("skbio.stats.ordination")
    import pandas as pd

    counts = pd.DataFrame(np.random.default_rng(1).integers(1, 9, (30, 20)), [f"s{n}" for n in range(30)])
    fitted = methods.ca(counts.rename(columns={0: "Site"}))
    fitted.write(file := io.StringIO())
    data = read(file.getvalue()).data
    assert data.labels == list(counts.index)
    np.testing.assert_array_equal(data.points, fitted.samples)


def test_damage_and_limits(result):
    body = b"".join(ordination(result))
    for damaged in (body[: body.index(b"Biplot") - 5], body.replace(b"Site\t8", b"Site\t7")):
        with pytest.raises(UnreadableError, match="ordination file is damaged"):
            read(damaged)
    with pytest.raises(LimitError):
        read(body, replace(LIMITS, points=7))


def test_a_table_may_start_with_the_same_word():
    body = "Eigvals\t2\n1.5\t2.5\n3.5\t4.25\n0.5\t7.5\n"
    assert read(body, input="points", header=True).data.reading.format == "points"

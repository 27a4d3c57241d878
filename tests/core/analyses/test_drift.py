import json

import numpy as np
import pytest

from proximap import InputError, embed
from tests.core.plain import codes, noisy


def plain_drift(square, coordinates):
    size, vectors = len(square), np.zeros_like(coordinates)
    for i in range(size):
        for j in set(range(size)) - {i}:
            step = coordinates[j] - coordinates[i]
            vectors[i] += (square[i, j] - square[j, i]) / 2 * step / np.linalg.norm(step) / (size - 1)
    return vectors


@pytest.mark.parametrize("name", ["morse2", "occupationalStatus"])
def test_public_squares(shared, name):
    case = json.loads((shared / "reference" / "models" / "drift.json").read_text())["cases"][name]
    square = np.array(case["distances"])
    assert plain_drift(square, np.array(case["coordinates"])) == pytest.approx(np.array(case["drift"]))
    found = embed(square, include="drift", ignore_diagonal=True)
    assert found.stress.stress1 < case["best_known"] + 1e-6
    assert found.drift.skew_share == pytest.approx(case["skew_share"])
    assert found.drift.vectors == pytest.approx(plain_drift(square, found.coordinates))


@pytest.mark.parametrize("method", ["auto", "classical"])
def test_vectors_follow_the_formula(random, method):
    square = noisy(random, 12) * random.uniform(0.5, 1.5, (12, 12))
    found = embed(square, include="drift", method=method, dimensions=3)
    assert found.drift.vectors == pytest.approx(plain_drift(square, found.coordinates))
    assert found.drift.skew_share == pytest.approx(((square - square.T) ** 2).sum() / 4 / (square**2).sum())
    assert "asymmetric" not in codes(found)
    (warning,) = [each for each in embed(square, symmetrize=True).warnings if each.code == "asymmetric"]
    assert "include=drift" in warning.message


def test_data_without_two_triangles_is_refused(random):
    with pytest.raises(InputError, match="drift"):
        embed(points=random.normal(size=(6, 3)), include="drift")

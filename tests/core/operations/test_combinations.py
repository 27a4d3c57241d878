"""Whatever is combined, the answer is a clear refusal or a sound map."""

import numpy as np
import pytest

from proximap import InputError, embed
from tests.combinations import request_of
from tests.core.plain import codes

ROUNDS, EACH = 10, 25
ONLY_FOR_FITS = dict.fromkeys(["ties", "replicates", "permutations"])


def check(request):
    """Returns whether the request was mapped."""
    try:
        found = embed(**request | {"include": [*request["include"], "quality"]}, threads=1)
    except InputError:
        return False
    assert np.isfinite(found.coordinates).all()
    assert 0 <= found.stress.stress1 <= 1
    assert found.converged or request["method"] != "auto", found.iterations
    follows = found.quality.spearman
    if follows is not None and found.converged and "poor_fit" not in codes(found):
        assert follows > 0 or found.stress.stress1 < 0.15
    if follows is not None and follows < 0 and request.get("transform", "ratio") != "ratio":
        plain = embed(**request | {"include": ["quality"], "transform": "ratio", **ONLY_FOR_FITS})
        assert plain.quality.spearman < 0.1
    return True


def test_objects_that_a_weighting_merges_are_stable():
    assert not embed(condensed=[0] * 6, weighting="sammon", include="stability").stability.covariances.any()


@pytest.mark.parametrize("turn", range(ROUNDS))
def test_random_combinations(turn):
    mapped = 0
    for seed in range(turn * EACH, (turn + 1) * EACH):
        try:
            mapped += check(request_of(seed))
        except Exception as error:
            error.add_note(f"The request is request_of({seed}).")
            raise
    assert mapped > 0.6 * EACH

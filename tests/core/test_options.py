from dataclasses import asdict

import pytest

from proximap import InputError, Options


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"dimension": 3}, "Did you mean `dimensions`"),
        ({"dimensions": 0}, "at least 1"),
        ({"dimensions": 101}, "at most 100"),
        ({"dimensions": True}, "whole number"),
        ({"tolerance": "0.1"}, "finite number"),
        ({"tolerance": float("nan")}, "finite number"),
        ({"tolerance": -(10**400)}, "finite number"),
        ({"method": "tsne"}, "one of auto, classical"),
        ({"include": ["plot"]}, "one of shepard"),
        ({"include": ["spectrum"]}, "method=classical"),
        ({"steps": 2}, "method=geometric"),
        ({"method": "classical", "time_limit": 1}, "`time_limit` does not apply"),
        ({"method": "classical", "transform": "ordinal"}, "auto"),
        ({"ties": "secondary"}, "ordinal"),
        ({"p": 3}, "minkowski"),
        ({"metric": "jaccard", "standardize": True}, "standardize"),
    ],
)
def test_refusals(given, message):
    with pytest.raises(InputError, match=message):
        Options.parse(given)


@pytest.mark.parametrize("method", ["auto", "classical", "geometric", "smacof"])
def test_defaults_and_nulls_are_accepted_by_every_method(method):
    defaults = asdict(Options()) | {"method": method}
    assert (
        Options.parse(defaults)
        == Options.parse(dict.fromkeys(defaults) | {"method": method})
        == Options(method=method)
    )

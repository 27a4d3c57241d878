import io
import json

import numpy as np
import pytest

from proximap import InputError, Options
from proximap.operations.embed import EMBED
from proximap_service.calls import read_call
from proximap_service.formats.writers import to_json
from proximap_service.jobs.contents import fingerprint, read_request, read_stored_variables, write_request
from proximap_service.limits import Limits

LIMITS = Limits(objects=100_000, points=100_000, bytes=10**8)
VARIABLES = [
    {"name": "pH", "numbers": [1.5, None, 3.0], "categories": None},
    {"name": "site.é", "numbers": None, "categories": ["x", "null", None]},
]


def from_json(variables):
    body = json.dumps({"variables": variables, "condensed": [3, 4, 5]}).encode()
    return read_call(EMBED, io.BytesIO(body), "application/json", [], LIMITS).data


def stored(data, folder):
    write_request(folder, data, Options())
    assert to_json(read_request(folder).data.variables) == to_json(read_stored_variables(folder))
    return json.loads(to_json(read_stored_variables(folder)))


def test_variables_from_json_are_stored(tmp_path):
    assert stored(from_json(VARIABLES), tmp_path / "job") == VARIABLES


def test_variables_from_an_npz_are_stored(tmp_path):
    columns = {"variables.pH": [1.5, np.nan, 3], "variables.site.é": ["x", "null", ""]}
    np.savez(file := io.BytesIO(), condensed=[3, 4, 5], **columns)
    file.seek(0)
    assert stored(read_call(EMBED, file, "", [], LIMITS).data, tmp_path / "job") == VARIABLES


def test_variables_count_in_the_fingerprint():
    forms = (None, VARIABLES, VARIABLES[:1], [{"name": "pH", "numbers": [1.5, 2, 3]}])
    assert len({fingerprint(from_json(form), Options(), None) for form in forms}) == len(forms)


def test_columns_may_be_longer_than_the_window_of_the_reader():
    categories = [None if row % 7 == 0 else f"site {row % 5}" for row in range(60_000)]
    columns = [{"numbers": list(range(60_000)), "name": "x"}, {"name": "y", "categories": categories}]
    numbers, sites = from_json(columns).variables
    assert numbers.numbers.tolist() == list(range(60_000))
    assert sites.categories == categories


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"pH": [1, 2, 3]}, "must be a list"),
        ([1, 2, 3], "must be a list such as"),
        ([{"numbers": [1, 2, 3]}], "needs a `name`"),
        ([{"name": "pH", "number": [1, 2, 3]}], "Did you mean `numbers`"),
        ([{"name": "pH", "numbers": [1, "a", 3]}], r"`variables\[0\].numbers\[1\]` is not a finite number"),
        ([{"name": "pH", "categories": ["a", None, 3.5]}], r"categories\[2\]` must be a string"),
    ],
)
def test_bad_json_is_refused(variables, message):
    with pytest.raises(InputError, match=message):
        from_json(variables)

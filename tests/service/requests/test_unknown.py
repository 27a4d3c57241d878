"""Bodies that hold more than the route takes, such as another program's reply."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from proximap.errors import InputError
from tests.service.requests.json.test_body import read, window  # noqa: F401

texts = st.text('"\\,:[]{}aé', max_size=90)
values = st.recursive(
    st.none() | st.integers() | texts,
    lambda inner: st.lists(inner) | st.dictionaries(texts, inner),
    max_leaves=20,
)


def refusal(body):
    with pytest.raises(InputError) as caught:
        read(body if isinstance(body, str) else json.dumps(body))
    return str(caught.value)


def test_a_routing_services_table():
    message = refusal({"code": "Ok", "distances": [[0, 14], [13, 0]], "destinations": [], "sources": [{}]})
    assert "'code', 'destinations'" in message  # `sources` is one of our own fields.
    assert "`distances` alone" in message
    assert "Did you mean" not in message


def test_each_misspelling_gets_its_guess():
    message = refusal({"dimension": 3, "distances": [[0]], "lables": ["a"]})
    assert message.endswith("'dimension', 'lables'. Did you mean `dimensions`, `labels`?")


def test_unknown_fields_are_told_before_the_faults_that_follow_them():
    assert "'status'" in refusal({"status": "OK", "distances": [{"km": 1}]})


def test_the_list_is_bounded():
    assert "'f29' and more" in refusal({f"f{number}": 1 for number in range(100_000)})


@pytest.mark.usefixtures("window")
@settings(derandomize=True, deadline=None, max_examples=150)
@given(values, values, st.sampled_from([None, 2]))
def test_any_value_is_passed_over(first, second, indent):
    body = json.dumps({"aaa": first, "condensed": [1], "zzz": second, "end": 0}, indent=indent)
    assert refusal(body).startswith("Unknown fields or options 'aaa', 'zzz', 'end'. If this")

import io
import json
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from proximap.errors import InputError, LimitError
from proximap.inputs.containers import Rows
from proximap.operations.align import ALIGN
from proximap.operations.embed import EMBED
from proximap_service.formats.errors import UnreadableError
from proximap_service.formats.json import stream
from proximap_service.limits import Limits
from proximap_service.requests.json.body import read_json

LIMITS = Limits(objects=1000, points=5000, bytes=2**30, label_length=5)

cells = st.none() | st.integers(-(10**6), 10**6) | st.floats(allow_nan=False, allow_infinity=False)
names = st.lists(st.text(max_size=5) | st.sampled_from(['"],', "\\", "}{", '\\"']), max_size=30)
bodies = st.fixed_dictionaries(
    {},
    optional={
        "distances": st.lists(st.lists(cells, max_size=12), max_size=12),
        "condensed": st.lists(cells, max_size=40),
        "labels": names,
        "seed": st.integers(0, 99),
        "include": st.just(["shepard"]),
    },
)


@pytest.fixture(scope="module", params=[64, stream.WINDOW])
def window(request):
    """A tiny window puts a cut at nearly every place in the text."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(stream, "WINDOW", request.param)
        yield


def read(text, form=EMBED, limits=LIMITS):
    return read_json(
        io.BytesIO(text.encode() if isinstance(text, str) else text), form, limits, lambda _: None
    )


def plain(value):
    """What the reader made, as the standard library's parser would give it."""
    if isinstance(value, Rows):
        return [plain(row) for row in np.split(value.values, np.cumsum(value.lengths)[:-1])]
    if isinstance(value, np.ndarray):
        return np.where(np.isnan(value), None, value).tolist()
    return value


def read_plain(text):
    return {name: plain(value) for name, value in read(text).items()}


@pytest.mark.usefixtures("window")
class TestAgainstTheStandardParser:
    @settings(derandomize=True, deadline=None, max_examples=150)
    @given(bodies, st.sampled_from([None, 0, 3, 90]), st.booleans(), st.booleans())
    def test_valid_text_reads_the_same(self, body, indent, escaped, sort):
        body = {name: value for name, value in body.items() if name != "include" or indent != 90}
        assert read_plain(json.dumps(body, indent=indent, ensure_ascii=escaped, sort_keys=sort)) == body

    def test_damaged_text_is_refused_or_reads_the_same(self):
        rng = np.random.default_rng(0)
        body = {"distances": rng.integers(0, 99, (7, 9)).tolist(), "labels": ["a", "b,"] * 20}
        whole = json.dumps(body | {"condensed": [1.5, None, 3] * 20, "seed": 1})
        outcomes = set()
        for _ in range(3000):
            at = rng.integers(len(whole))
            text = whole[:at] + rng.choice([*'[]{},":e- 1', "", "],[", "[]"]) + whole[at + rng.integers(3) :]
            try:
                found = read_plain(text)
            except InputError:
                outcomes.add("refused")
            else:
                outcomes.add("read")
                assert found == json.loads(text), text
        assert outcomes == {"read", "refused"}

    def test_text_cut_short_anywhere_is_unreadable(self):
        whole = json.dumps({"labels": ["a", "b"], "points": [[1.5, None] * 9] * 4, "include": ["x"], "p": 2})
        for length in range(1, len(whole)):
            with pytest.raises(UnreadableError):
                read(whole[:length])

    @pytest.mark.parametrize("cell", ['"1.5"', "true", "NaN", "-Infinity", "1e999", "[1]", "{}"])
    @pytest.mark.parametrize(("row", "column"), [(0, 0), (3, 39), (17, 21), (39, 0)])
    def test_a_bad_cell_is_named(self, cell, row, column):
        rows = [["1"] * 40 for _ in range(40)]
        rows[row][column] = cell
        with pytest.raises(InputError, match=rf"distances\[{row}\]\[{column}\]"):
            read('{"distances": [[' + "], [".join(map(", ".join, rows)) + "]]}")

    def test_a_bad_entry_of_a_flat_list_is_named(self):
        with pytest.raises(InputError, match=r"condensed\[77\]"):
            read(json.dumps({"condensed": [1] * 77 + ["x", 1]}))

    def test_null_rows_of_a_target_are_unknown_positions(self):
        target = [None] * 30 + [[1, 2]] + [None] * 30
        found = read(json.dumps({"target": target}), ALIGN)["target"]
        assert plain(found) == [row or [None, None] for row in target]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_text_as_windows_saves_it(encoding):
    assert read('{"labels": ["Köln"]}'.encode(encoding)) == {"labels": ["Köln"]}


def test_null_is_absent_and_whole_numbers_may_have_a_point():
    found = read('{"distances": null, "pairs": null, "labels": null, "starts": null, "dimensions": 3.0}')
    assert found == {"dimensions": 3}
    assert isinstance(found["dimensions"], int)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[[0, 1], [1, 0]]", "must be a JSON object"),
        ('{"dimension": 2}', "Did you mean `dimensions`"),
        ('{"seed": 1, "seed": 2}', "given twice"),
        ('{"distances": [1, 2]}', "list of rows"),
        ('{"distances": [[0], null]}', "list of rows"),
        ('{"distances": "x"}', "must be a list"),
        ('{"labels": ["a", 7.5]}', r"labels\[1\]` must be a string"),
        ('{"pairs": [["a", "b", 1]]}', "must be an object"),
        ('{"pairs": {"from": ["a"], "to": ["b"]}}', "three lists"),
        ('{"from_job": 7}', "as a string"),
        ('{"tolerance": 1e999}', "finite"),
        ('{"tolerance": NaN}', "finite"),
        ('{"distances": [[0, "x"], [1, 0]], "labels": ["Rome", "Oslo"]}', "'Rome' and 'Oslo'"),
    ],
)
def test_wrong_forms_are_explained(text, words):
    with pytest.raises(InputError, match=words):
        read(text)


@pytest.mark.parametrize("name", ["distances", "condensed", "labels", "include", "pairs", "weights"])
@pytest.mark.parametrize("opener", ["[", '{"a":'])
def test_deep_nesting_is_refused(name, opener):
    with pytest.raises(InputError):
        read(f'{{"{name}": {opener * 500_000}')


@pytest.mark.parametrize("text", [b'{"labels": ["K\xf6ln"]}', b'{"labels": ["\\ud800"]}', b"\xff\xfe{"])
def test_text_that_is_not_unicode_is_unreadable(text):
    with pytest.raises(UnreadableError):
        read(text)


def test_an_endless_number_is_out_of_range():
    with pytest.raises(InputError, match=r"condensed\[0\]` is not a finite number"):
        read('{"condensed": [' + "1" * 1_000_000 + "]}")


@pytest.mark.parametrize("length", [6, 3_000_000])
def test_a_long_label_is_over_the_limit(length):
    with pytest.raises(LimitError, match=r"labels\[1\]` is over the limit of 5"):
        read(json.dumps({"labels": ["short", "x" * length]}))


@pytest.mark.parametrize(
    "body",
    [
        {"distances": [[0] * 2_000_000]},
        {"condensed": [0] * 3_000_000},
        {"points": [[0]] * 1_000_000},
        {"pairs": {"from": [f"{number % 99_999}" for number in range(500_000)]}},
    ],
    ids=lambda body: next(iter(body)),
)
def test_too_many_objects_are_refused_before_the_end(body):
    file = io.BytesIO(json.dumps(body).encode())
    with pytest.raises(LimitError):
        read_json(file, EMBED, LIMITS, lambda _: None)
    assert file.tell() < len(file.getvalue()) / 3


def test_a_matrix_takes_little_more_memory_than_its_array_and_claims_it():
    matrix = np.random.default_rng(0).random((1000, 1000))
    file = io.BytesIO(json.dumps({"distances": matrix.tolist()}).encode())
    claims = []
    tracemalloc.start()
    found = read_json(file, EMBED, LIMITS, claims.append)["distances"]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_array_equal(found, matrix)
    assert found.flags.writeable
    assert peak < 1.4 * matrix.nbytes
    assert sum(claims) == pytest.approx(matrix.nbytes, rel=0.01)

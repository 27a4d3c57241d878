import numpy as np
import pandas as pd
import pytest

from proximap import Data, InputError, LimitError, Options, Variable, prepare
from proximap.inputs.metadata import groups_from

LABELS = list("abcd")
POINTS = np.arange(8.0).reshape(4, 2) ** 2
EXPECTED = {"pH": [1.0, 2.0, None, 4.0], "site": ["x", "y", None, "x"]}
# In another order, with a row of another object and none for `c`.
FRAME = pd.DataFrame({"pH": [4, 9, 1, 2], "site": ["x", "z", "x", "y"]}, index=list("dzab"))


def read(variables):
    found = prepare(Data(points=POINTS, labels=LABELS, variables=variables), Options()).variables
    return {
        each.name: each.categories or [None if np.isnan(value) else value for value in each.numbers]
        for each in found
    }


@pytest.mark.parametrize(
    "given",
    [
        [{"name": "pH", "numbers": EXPECTED["pH"]}, {"name": "site", "categories": EXPECTED["site"]}],
        [{"name": "pH", "numbers": FRAME.pH, "categories": []}, Variable("site", None, ["x", "y", "", "x"])],
        EXPECTED,
        {"pH": np.ma.masked_equal([1, 2, 3, 4], 3), "site": ["x", "y", np.nan, "x"]},
        FRAME,
        FRAME.convert_dtypes(),
        FRAME.astype({"site": "category"}),
        FRAME.reset_index(),
        FRAME.reindex(LABELS).convert_dtypes(),
        FRAME.reindex(LABELS).reset_index(drop=True),
        FRAME.assign(pH=[4, "not applicable", 1, 2]),
        FRAME.to_dict(),
        dict(FRAME.items()),
    ],
)
def test_every_form_gives_the_same_variables(given):
    assert read(given) == EXPECTED


def test_the_type_of_a_column_tells_numbers_from_categories():
    frame = pd.DataFrame(
        {
            "plot": pd.Categorical([1, 2, None, 1]),
            "grazed": [True, False, True, True],
            "day": pd.to_datetime(["2020-01-02", None, "2020-01-02", "2020-01-02"]),
        }
    )
    found = read(frame)
    assert found["plot"] == ["1", "2", None, "1"]
    assert found["grazed"] == ["True", "False", "True", "True"]
    assert found["day"][:2] == ["2020-01-02 00:00:00", None]
    assert read(FRAME.pH) == {"pH": EXPECTED["pH"]}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (FRAME.set_axis(list("wxyz")), "No label of `variables`"),
        (FRAME.set_axis(list("aabc")), "'a' 2 times"),
        (FRAME.set_axis(["pH", "pH"], axis=1), "2 of `variables` are named 'pH'"),
        ({"pH": [1, 2]}, "'pH' has 2 values for 4 objects"),
        ({"pH": [1, 2, np.inf, 3]}, "infinite"),
        ({"pH": np.eye(4)}, "flat list"),
        ([{"name": "pH", "numbers": list("abcd")}], "Give text as `categories`"),
        ([{"name": "pH"}], "exactly one of"),
        ([{"name": "pH", "numbers": [1] * 4, "categories": LABELS}], "exactly one of"),
        ([1, 2, 3, 4], "must be a list such as"),
        ("pH", "must be a list such as"),
    ],
)
def test_bad_variables_are_refused(given, message):
    with pytest.raises(InputError, match=message):
        read(given)


def test_the_number_of_variables_is_limited():
    with pytest.raises(LimitError, match="at most 2,000"):
        read({str(name): [1, 2, 3, 4] for name in range(2001)})


def test_any_variable_can_give_the_groups():
    data = Data(points=POINTS, labels=LABELS, variables=FRAME)
    assert groups_from(data, Options(), "site") == ["x", "y", "", "x"]
    assert groups_from(data, Options(), "pH") == ["1", "2", "", "4"]
    with pytest.raises(InputError, match="no variable has that name"):
        groups_from(data, Options(), "depth")

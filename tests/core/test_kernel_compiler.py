"""The kernels' cache, and calls by address."""

import os
import subprocess
import sys

import numba
import pytest

from proximap.kernels.compiler import FLAGS
from proximap.kernels.indirect import Callee, call_at

# Prints a line if it has to compile, and then the number of forms that it holds.
TWO_FORMS = """
import numpy as np
from proximap.kernels.compiler import before_compiling
from proximap.kernels.lists import scatter_pairs

ends = np.array([[1], [0]], np.uint32)
with before_compiling(lambda: print("compiling")):
    for dtype in (np.float32, np.float64):
        scatter_pairs(*ends, np.array([7.0]), True, square := np.zeros((2, 2), dtype))
        assert square.sum() == 7
print(len(scatter_pairs.dispatchers))
"""


def test_a_second_process_loads_each_form_and_compiles_nothing(tmp_path):
    def printed():
        variables = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        return subprocess.check_output([sys.executable, "-c", TWO_FORMS], env=variables, text=True).split()

    assert [printed(), printed()] == [["compiling", "2"], ["2"]]
    assert len(list(tmp_path.rglob("*.nbi"))) == 2


def difference(pointer):
    first, second = pointer[0]
    return first - second


def test_a_call_by_address_takes_only_the_types_that_were_compiled():
    address = Callee(difference).address(None, 1.0, 1)
    caller = numba.njit(**FLAGS)(lambda address, first, second: call_at(address, (first, second)))
    assert caller(address, 7.5, 2) == 5.5
    with pytest.raises(numba.TypingError):
        caller(address, 7, 2.5)

import os
import subprocess
import sys

import pytest

from proximap.runtime.machine import usable_cores

# The first step compiles one kernel, and waits until another process has compiled one of the last.
SHARED_WARMING = """
import os, pathlib, time, numpy as np, psutil
from proximap import warming
from proximap.kernels.lists import scatter_pairs

def first_step():
    scatter_pairs(*np.zeros((2, 1), np.int8), np.zeros(1), True, np.zeros((1, 1)))
    while not list(pathlib.Path(os.environ["NUMBA_CACHE_DIR"]).rglob("lists.list_pairs*.nbc")):
        assert psutil.Process().children()[0].status() != psutil.STATUS_ZOMBIE
        time.sleep(0.1)

warming._steps = lambda: [first_step]
warming.warm_up()
assert not psutil.Process().children()
"""


@pytest.mark.skipif(usable_cores() < 2, reason="With one core there is no second process.")
def test_a_second_process_compiles_from_the_other_end_and_is_stopped(tmp_path):
    variables = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    subprocess.run([sys.executable, "-c", SHARED_WARMING], env=variables, check=True, timeout=120)
    assert not list(tmp_path.rglob("clusters.*"))  # The real first step would have compiled these by then.

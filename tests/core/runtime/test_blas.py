import os
import subprocess
import sys

PROGRAM = """
from threadpoolctl import threadpool_info
from proximap.runtime.run import Run

def counts():
    return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}

usual = counts()
with Run(1):
    import proximap.runtime.scipy_blas
    assert counts() <= {1}
assert counts() == usual
with Run(1):
    assert counts() <= {1}
"""


def test_a_blas_that_is_loaded_during_a_solve_is_held_to_one_thread_and_let_go():
    subprocess.run(
        [sys.executable, "-c", PROGRAM], env=os.environ | {"OPENBLAS_NUM_THREADS": "2"}, check=True
    )

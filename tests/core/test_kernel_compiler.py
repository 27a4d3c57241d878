"""What the compiler and the cache leave out of numba's usual work stays left out, and is not missed."""

import subprocess
import sys

import numba
from numba.core import event

import proximap
from proximap.kernels.compiler import FLAGS, routine

LOADING = """
import sys, proximap
proximap.warm_up()
print("numba.np.arraymath" in sys.modules)
"""


def test_only_the_kernel_is_optimised_and_gets_machine_code():
    @routine
    def triple(number):
        return number + number + number

    with event.install_recorder("numba:compile") as recorded:
        kernel = numba.njit(**FLAGS)(lambda number: triple(number) + 1)
        assert kernel(4) == 13
    (inner,) = {each.data["dispatcher"] for _, each in recorded.buffer} - {kernel}
    (compiled,), (entry,) = inner.overloads.values(), kernel.overloads.values()
    assert " mul " not in compiled.library.get_llvm_str()
    assert " mul " in entry.library.get_llvm_str()
    assert compiled.fndesc.mangled_name.encode() not in compiled.library._get_compiled_object()
    assert entry.fndesc.mangled_name.encode() in entry.library._get_compiled_object()


def test_every_cached_kernel_runs_without_the_compiler_being_loaded():
    proximap.warm_up()
    assert subprocess.check_output([sys.executable, "-c", LOADING], text=True) == "False\n"

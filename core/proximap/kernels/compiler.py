"""How kernels are compiled and cached."""

import hashlib
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.extending import overload, register_jitable

from proximap.kernels.cache import KernelCache
from proximap.kernels.pipeline import Pipeline
from proximap.options import MAX_DIMENSIONS

Function = TypeVar("Function", bound=Callable[..., Any])

# Without numba's runtime, array views cost no atomic reference counts, which threads would fight over.
FLAGS = {
    "error_model": "numpy",
    "fastmath": {"contract", "reassoc", "nsz"},
    "_nrt": False,
    "no_cfunc_wrapper": True,
    "pipeline_class": Pipeline,
}

# numba renews a cached function when its own file changes, but not when a callee's does. It names cache
# files after the function, so a digest of all kernel sources in that name closes the gap.
_DIGEST = hashlib.sha256(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py")))))
_DIGEST.update(str(MAX_DIMENSIONS).encode())  # It sets the size of the kernels' buffers.


def kernel(function: Function) -> Function:
    """Compile an entry point that Python calls."""
    function.__qualname__ += f"_{_DIGEST.hexdigest()[:12]}"
    dispatcher = numba.njit(nogil=True, **FLAGS)(function)
    dispatcher._cache = KernelCache(function)  # Where `cache=True` would put numba's own.
    return cast(Function, dispatcher)


def routine(function: Function) -> Function:
    """Compile a function that only kernels call."""
    return cast(Function, register_jitable(**FLAGS)(function))


def inlined(function: Function) -> Function:
    """A routine that is copied into its callers."""
    return cast(Function, register_jitable(forceinline=True, **FLAGS)(function))


def spliced(function: Function) -> Function:
    """A routine that numba itself inlines. LLVM would optimise its callees again, and compile longer."""
    return cast(Function, register_jitable(inline="always", **FLAGS)(function))


def specialised(function: Function) -> Function:
    """An inlined routine that is compiled apart for each constant that it is given, so that loops unroll."""

    @wraps(function)
    def choose(*_: Any) -> Function:
        return function

    overload(function, jit_options={"forceinline": True, **FLAGS}, prefer_literal=True)(choose)
    return function

"""How kernels are compiled and cached."""

import hashlib
import threading
from collections.abc import Callable, Hashable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import update_wrapper, wraps
from types import FunctionType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.extending import overload, register_jitable

from proximap.kernels import cache

Function = TypeVar("Function", bound=Callable[..., Any])

# Without numba's runtime, array views cost no atomic reference counts, which threads would fight over.
OPTIONS = {"error_model": "numpy", "fastmath": {"contract", "reassoc", "nsz"}, "_nrt": False}
FLAGS = OPTIONS | {"no_cfunc_wrapper": True}
_DECORATING = threading.RLock()


class Kernel:
    """An entry point that Python calls. It is compiled, or loaded, when it first gets each form of arguments.

    Each form has its own dispatcher, and so its own index in the cache. With a shared index, two processes
    that compile different forms at once could give their code the same file.
    """

    def __init__(self, function: Callable[..., Any]):
        self.function = function
        self.dispatchers: dict[Hashable, Any] = {}
        update_wrapper(self, function)

    def __call__(self, *arguments: Any) -> Any:
        if (dispatcher := self.dispatchers.get(form := _form_of(arguments))) is None:
            dispatcher = self.dispatchers[form] = cached(numba.njit, self.function, form, nogil=True, **FLAGS)
        return dispatcher(*arguments)


def _form_of(arguments: tuple[Any, ...]) -> Hashable:
    """Return a key for the types of a kernel's arguments, far sooner than numba could find those types."""
    first = arguments[0]
    shape = (type(first).__name__, len(first)) if isinstance(first, tuple) else None
    while isinstance(first, tuple) and first:
        first = first[0]
    return shape, *[
        each.dtype if isinstance(each, np.ndarray) else each is None for each in (first, *arguments[1:])
    ]


def cached(jit: Callable[..., Any], function: Any, form: object, *arguments: Any, **options: Any) -> Any:
    """Apply one of numba's decorators to a copy of a function, with its own files in `cache.folder`."""
    copy = FunctionType(function.__code__, function.__globals__, function.__name__)
    copy.__qualname__ = f"{function.__qualname__}_{hashlib.sha256(str(form).encode()).hexdigest()[:8]}"
    with _DECORATING:
        folder, usual = cache.folder(), numba.config.CACHE_DIR
        numba.config.CACHE_DIR = str(folder or usual)  # numba reads it only while it decorates.
        try:
            return jit(*arguments, cache=bool(folder), **options)(copy)
        finally:
            numba.config.CACHE_DIR = usual


def kernel(function: Function) -> Function:
    """Compile an entry point that Python calls."""
    return cast(Function, Kernel(function))


def routine(function: Function) -> Function:
    """Compile a function that only kernels call."""
    return cast(Function, register_jitable(**FLAGS)(function))


def inlined(function: Function) -> Function:
    """Compile a function that only kernels call, and have LLVM inline it into its callers."""
    return cast(Function, register_jitable(forceinline=True, **FLAGS)(function))


def spliced(function: Function) -> Function:
    """Compile a function that numba itself inlines.

    LLVM would optimise its callees again, and take longer.
    """
    return cast(Function, register_jitable(inline="always", **FLAGS)(function))


def specialised(function: Function) -> Function:
    """Compile an inlined function separately for each constant argument, so that its loops unroll."""

    @wraps(function)
    def choose(*_: Any) -> Function:
        return function

    overload(function, jit_options={"forceinline": True, **FLAGS}, prefer_literal=True)(choose)
    return function


def before_compiling(action: Callable[[], object]) -> AbstractContextManager[object]:
    """Return a context in which `action` is called once, if numba has to compile anything."""
    listening: AbstractContextManager[object] = event.install_listener("numba:run_pass", _Once([action]))
    return listening


@dataclass(eq=False)
class _Once(event.Listener):  # type: ignore[misc]
    waiting: list[Callable[[], object]]

    def on_start(self, _: object) -> None:
        while self.waiting:
            self.waiting.pop()()

    def on_end(self, _: object) -> None:
        pass

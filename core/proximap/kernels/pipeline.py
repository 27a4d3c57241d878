"""numba's compiler, less the work that kernels do not need.

numba optimises each routine and makes machine code of it, then links its LLVM code into each caller and does
both again. Only the kernels' own result is ever run. The methods that are replaced here are private to numba,
so a test checks that they still take effect.
"""

from collections.abc import Callable
from typing import Any

from numba.core import codegen, compiler

ENVIRONMENT_PREFIX = "_ZN08NumbaEnv"


class _KernelLibrary(codegen.JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, module: Any) -> None:
        """No passes over single functions, which those over the whole module would repeat."""
        module.data_layout = self.codegen._data_layout

    def _optimize_final_module(self) -> None:
        """Let LLVM drop the callees' unused environments, since loading one imports its function's module."""
        for variable in self._final_module.global_variables:
            if variable.name.startswith(ENVIRONMENT_PREFIX):
                variable.linkage = "linkonce_odr"
        super()._optimize_final_module()


class _RoutineLibrary(_KernelLibrary):
    def _optimize_final_module(self) -> None:
        """Left to the kernels that call the routine."""

    def _finalize_specific(self) -> None:
        """Make the module's variables, which numba writes to, but no machine code for its functions."""
        defined = [(each, each.linkage) for each in self._final_module.functions if not each.is_declaration]
        for function, _ in defined:
            function.linkage = "available_externally"
        super()._finalize_specific()
        for function, linkage in defined:
            function.linkage = linkage


class Pipeline(compiler.Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Callable[..., Any]) -> Any:
        library = _RoutineLibrary if self.state.flags.no_cpython_wrapper else _KernelLibrary
        self.state.library = library(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)

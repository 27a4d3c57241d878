"""Where compiled kernels are kept. numba's own cache refuses a folder that it cannot write, even to read."""

import hashlib
import os
import stat
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from numba.core import caching, config


class _InstalledLocator(caching.InTreeCacheLocator):  # type: ignore[misc]
    """numba's first choice of folder, writable or not. A container image has its kernels there."""

    def get_cache_path(self) -> str:
        if config.CACHE_DIR:
            return str(Path(config.CACHE_DIR, self.get_suitable_cache_subpath(self._py_file)))
        return str(super().get_cache_path())

    def ensure_cache_path(self) -> None:
        """It is only read."""


class _TemporaryLocator(caching.InTreeCacheLocator):  # type: ignore[misc]
    """For a user without a writable home. The name is fixed, so that a service's processes share it."""

    def get_cache_path(self) -> str:
        return str(Path(tempfile.gettempdir(), f"proximap-kernels-{os.getuid()}"))

    def ensure_cache_path(self) -> None:
        (folder := Path(self.get_cache_path())).mkdir(mode=0o700, exist_ok=True)
        found = folder.lstat()
        # Loading a kernel runs its code, and anyone could have made a folder of this name.
        if found.st_uid != os.getuid() or found.st_mode & (stat.S_IWGRP | stat.S_IWOTH):
            raise PermissionError(f"{folder} is not this user's alone.")


def _cache(function: Callable[..., Any], signature: Any, *locators: type) -> Any:
    """numba's cache of one signature, in the folder of the first locator that has one."""

    class Files(caching.CompileResultCacheImpl):  # type: ignore[misc]
        _locator_classes = locators

        def get_filename_base(self, fullname: str, abiflags: str) -> Any:
            # In a shared index, two processes that save different signatures could take the same file.
            digest = hashlib.sha256(str(signature).encode()).hexdigest()[:8]
            return super().get_filename_base(f"{fullname}_{digest}", abiflags)

    class Cache(caching.Cache):  # type: ignore[misc]
        _impl_class = Files

        def load_overload(self, signature: Any, context: Any) -> Any:
            # numba's own method first loads all that compiling needs, which takes ten times as long.
            return self._load_overload(signature, context)

    try:
        return Cache(function)
    except RuntimeError:  # No locator has one.
        return caching.NullCache()


class KernelCache(caching.NullCache):  # type: ignore[misc]
    """Reads what was installed, and keeps anything else in the first folder that is writable, if any is."""

    def __init__(self, function: Callable[..., Any]):
        self._function = function

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(OSError):
            installed = _cache(self._function, signature, _InstalledLocator)
            if found := installed.load_overload(signature, context):
                return found
        return self._writable(signature).load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        self._writable(signature).save_overload(signature, compiled)

    def _writable(self, signature: Any) -> Any:
        usual = caching.UserProvidedCacheLocator, caching.InTreeCacheLocator, caching.UserWideCacheLocator
        return _cache(self._function, signature, *usual, _TemporaryLocator)

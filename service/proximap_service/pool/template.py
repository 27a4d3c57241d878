"""Importing this module prepares the fork server, of which every process of the pool is a copy.

So the kernels are compiled or loaded once, their memory is shared, and a new process is warm at birth.
"""

import os
import signal
import threading
from importlib import import_module

# What the service imports only on use, so that the command starts sooner. Not pyarrow, which starts a thread.
LAZY_MODULES = [
    "chardet",
    "h5py",
    "matplotlib.backends.backend_pdf",
    "matplotlib.backends.backend_svg",
    "matplotlib.style",
    "proximap_service.plots.diagnostics",
    "proximap_service.plots.map",
    "python_calamine",
    "simdjson",
]


def _prepare() -> None:
    # Ctrl-C and service managers signal the whole group, but work in progress has a grace period.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    # Solves hold BLAS to one thread anyway, and a process with threads cannot safely fork.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    warm = threading.Event()
    watcher = threading.Thread(target=_exit_if_orphaned, args=[os.getppid(), warm])
    watcher.start()
    try:
        import_module("proximap").warm_up()
        for name in LAZY_MODULES:
            import_module(name)
    finally:
        warm.set()
        watcher.join()


def _exit_if_orphaned(parent: int, warm: threading.Event) -> None:
    """The fork server watches its parent only once it is warm, and compiling takes long."""
    while not warm.wait(0.2):
        if os.getppid() != parent:
            os._exit(0)


_prepare()

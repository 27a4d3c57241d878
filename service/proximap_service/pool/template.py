"""The fork server, of which every process of the pool is a copy.

So the kernels are compiled or loaded once, their memory is shared, and a new process is warm at birth.
"""

import errno
import os
import select
import signal
import socket
import sys
import threading
import traceback
from contextlib import suppress
from importlib import import_module
from typing import NoReturn

from proximap_service.pool.forking import ANSWER
from proximap_service.pool.loading import lasting_objects

# What the service imports only on use, so that the command starts sooner. Not pyarrow, which starts a thread.
LAZY_MODULES = [
    "chardet",
    "h5py",
    "matplotlib.backends.backend_pdf",
    "matplotlib.backends.backend_svg",
    "matplotlib.style",
    "networkx",
    "proximap_service.plots.diagnostics",
    "proximap_service.plots.map",
    "python_calamine",
    "simdjson",
]


def main() -> None:
    # Ctrl-C and service managers signal the whole group, but work in progress has a grace period.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    warm = threading.Event()
    watcher = threading.Thread(target=_exit_if_orphaned, args=[warm])
    watcher.start()
    try:
        load()
    finally:
        warm.set()
        watcher.join()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # The system then reaps the copies that end.
    with socket.socket(fileno=int(sys.argv[1])) as channel, suppress(ConnectionError):
        while descriptors := socket.recv_fds(channel, 1, 2)[1]:
            channel.sendall(ANSWER.pack(_fork(channel, descriptors)))


def load() -> None:
    """Import all that a task may need, and load the kernels."""
    with lasting_objects():
        for name in ["proximap_service.batches", *LAZY_MODULES]:
            import_module(name)
    import_module("proximap").warm_up()


def _exit_if_orphaned(warm: threading.Event) -> None:
    """End this process if the API ends before it is warm, since compiling takes long."""
    while not warm.wait(0.2):
        if select.select([sys.stdin], [], [], 0)[0]:
            os._exit(0)


def _fork(channel: socket.socket, descriptors: list[int]) -> int:
    """Start a copy that serves these sockets, and return its id or the negated number of the error."""
    try:
        return os.fork() or _live_as_copy(channel, descriptors)
    except OSError as error:
        return -(error.errno or errno.EAGAIN)
    finally:
        for descriptor in descriptors:
            os.close(descriptor)


def _live_as_copy(channel: socket.socket, descriptors: list[int]) -> NoReturn:
    """Serve the API, and then exit without returning into the fork server's loop."""
    try:
        from proximap_service.pool.child import serve  # Not above, where it would delay the signals' set-up.

        channel.close()
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        serve(*(socket.socket(fileno=descriptor) for descriptor in descriptors))
        os._exit(0)
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(1)


if __name__ == "__main__":
    main()

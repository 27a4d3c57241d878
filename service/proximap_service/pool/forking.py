"""The fork server as the API sees it. This module imports little, so that it can start while the API loads.

The two speak over a socket pair. `multiprocessing`'s fork server listens at a path in the temporary folder
instead, and can never be reached again once a cleaner has removed that.
"""

import os
import socket
import struct
import subprocess
import sys
from functools import cached_property

from proximap_service.pool.loading import ONE_BLAS_THREAD

# -P keeps the working folder off the import path.
COMMAND = [sys.executable, "-P", "-m", "proximap_service.pool.template"]
# The answer to a request for a process: its id, or the negated number of the error that prevented it.
ANSWER = struct.Struct("q")


class ForkServer:
    """The API's handle on the fork server. Only one thread at a time may call `start` or `fork`."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._channel: socket.socket | None = None
        self._has_forked = False

    @property
    def is_ready(self) -> bool:
        """Whether the fork server is running, and gave a process when it was last asked."""
        return self._has_forked and self._is_running()

    def start(self) -> socket.socket:
        """Start the server unless it is running, and return the socket to it without waiting."""
        if self._channel and self._is_running():
            return self._channel
        self._has_forked = False
        if self._channel:
            self._channel.close()
        self._channel, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                [*COMMAND, str(theirs.fileno())],
                stdin=self._lifeline,
                pass_fds=[theirs.fileno()],
                env=os.environ | ONE_BLAS_THREAD,
            )
        return self._channel

    def fork(self, messages: socket.socket, files: socket.socket) -> int:
        """Return the id of a new process that serves these sockets, once the server is warm."""
        try:
            channel = self.start()
            socket.send_fds(channel, [b"p"], [messages.fileno(), files.fileno()])
            if not (answer := channel.recv(ANSWER.size, socket.MSG_WAITALL)):
                raise ConnectionResetError("The fork server has ended.")
            pid: int = ANSWER.unpack(answer)[0]
            if pid < 0:
                raise OSError(-pid, os.strerror(-pid))
        except OSError:
            self._has_forked = False
            raise
        self._has_forked = True
        return pid

    def _is_running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    @cached_property
    def _lifeline(self) -> int:
        """The standard input of every fork server and its copies, which ends when this process does."""
        reading, _never_closed = os.pipe()
        return reading


FORK_SERVER = ForkServer()


def start_fork_server() -> None:
    """Start the fork server ahead of the first request for a process, which waits until it is warm."""
    FORK_SERVER.start()

"""Starts worker processes, restarts those that die, and stops them."""

import json
import logging
import os
import secrets
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress

from pydantic import SecretStr

from proximap_service.jobs.folder import Folder
from proximap_service.pool.cores import API_SLOT, Cores
from proximap_service.pool.loading import ONE_BLAS_THREAD
from proximap_service.settings import Settings

logger = logging.getLogger(__name__)

# -P keeps the working folder off the import path.
COMMAND = [sys.executable, "-P", "-m", "proximap_service.jobs.worker"]
WAKE_SECONDS = 0.15
STOP_SECONDS = 5
LONGEST_PAUSE_SECONDS = 30


class Supervisor:
    def __init__(self, settings: Settings):
        self.cores = Cores.create(settings.threads, settings.workers)
        self._settings = settings
        self._processes: dict[str, subprocess.Popen[bytes]] = {}
        self._restarters: list[threading.Thread] = []
        self._stopping = threading.Event()
        self._warming = threading.Lock()
        self._lock = threading.Lock()

    def start(self) -> None:
        # A restarted worker keeps its name, so DBOS gives it back its job at once.
        prefix = secrets.token_hex(6)
        for place in range(self._settings.workers):
            name, slot = f"{prefix}-{place}", API_SLOT + 1 + place
            self._restarters.append(
                threading.Thread(target=self._keep_running, args=(name, slot), daemon=True)
            )
            self._restarters[-1].start()

    def wake(self) -> None:
        """Tell the workers that there is a job, which spares it the wait for their next poll."""
        with self._lock:
            for process in self._processes.values():
                _send(process, b"\n")

    def stop(self) -> None:
        with self._lock:
            self._stopping.set()
            processes = list(self._processes.values())
        for process in processes:
            process.terminate()
        deadline = time.monotonic() + STOP_SECONDS
        for restarter in self._restarters:
            restarter.join(max(0, deadline - time.monotonic()))
        for process in processes:
            process.kill()

    def _keep_running(self, name: str, slot: int) -> None:
        # Ctrl-C reaches the whole process group. Workers inherit this mask, and leave when they are told to.
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        pause = 0.0
        while not self._stopping.wait(pause):
            try:
                code = self._run(name, slot)
            except OSError:
                logger.exception("worker could not be started")
                code = 1
            self.cores.set_solves(slot, 0)
            if not self._stopping.is_set():
                logger.warning("worker ended", extra={"worker": name, "code": code})
            # A worker that fails by itself is likely to fail again; one that was killed is not.
            pause = min(2 * pause + 1, LONGEST_PAUSE_SECONDS) if code > 0 else 0

    def _run(self, name: str, slot: int) -> int:
        # One at a time, so that the first compiles the kernels and the others load them.
        with self._warming:
            with self._lock:
                if self._stopping.is_set():
                    return 0
                process = subprocess.Popen(
                    COMMAND,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    bufsize=0,
                    pass_fds=[self.cores.descriptor],
                    env=os.environ | ONE_BLAS_THREAD,
                )
                _send(
                    process,
                    _startup_message(self._settings, name=name, slot=slot, cores=self.cores.descriptor),
                )
                self._processes[name] = process
            if process.stdout:
                process.stdout.read()
        with process:
            code = process.wait()
            with self._lock:
                del self._processes[name]
        return code


def run_workers(settings: Settings) -> None:
    """Supervise workers until Ctrl-C or SIGTERM."""
    Folder(settings.data_dir).open()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # The API may be told to start no workers by the same environment that this command runs in.
    supervisor = Supervisor(settings.model_copy(update={"workers": max(1, settings.workers)}))
    with suppress(KeyboardInterrupt):
        supervisor.start()
        while True:  # No API is here to tell of new jobs.
            time.sleep(WAKE_SECONDS)
            supervisor.wake()
    supervisor.stop()


def _startup_message(settings: Settings, **identity: object) -> bytes:
    hidden = {name: value.get_secret_value() for name, value in settings if isinstance(value, SecretStr)}
    given = settings.model_dump(mode="json", exclude={"api_keys"}) | hidden
    return json.dumps({**identity, "settings": given}).encode() + b"\n"


def _send(process: "subprocess.Popen[bytes]", message: bytes) -> None:
    """Write to a worker's standard input without blocking.

    A worker that is dead or frozen must not hold up its supervisor.
    """
    if process.stdin:
        os.set_blocking(process.stdin.fileno(), False)
        with suppress(BrokenPipeError):
            process.stdin.write(message)

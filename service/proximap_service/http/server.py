"""The life of the API process: listen, warm up, start the workers, and stop them all in order."""

import asyncio
import gc
import logging
import resource
import socket
import sys
from contextlib import suppress

import psutil
import uvicorn
from fastapi import FastAPI

from proximap_service.errors import BusyError
from proximap_service.http.connections import OTHER_FILES, Connection, keep_read_buffers
from proximap_service.jobs.service import Jobs
from proximap_service.pool.admission import Pool

logger = logging.getLogger(__name__)

# uvicorn logs both for each offer of HTTP/2, though to go on in HTTP/1.1 is the ordinary answer.
UPGRADE_WARNINGS = ("Unsupported upgrade request", "No supported WebSocket library")
# asyncio accepts this many connections in a row, before the cap on them can act.
ACCEPTED_AT_ONCE = 16
BACKLOG = 2048
UNSENT_BYTES = 128 * 1024
# The Python of conda-forge is built on old Linux headers, and lacks the name for this number.
TCP_NOTSENT_LOWAT = getattr(socket, "TCP_NOTSENT_LOWAT", 25)
TICKS_PER_SECOND = 10


class Server(uvicorn.Server):
    def __init__(self, app: FastAPI):
        self.pool: Pool = app.state.pool
        self.jobs: Jobs = app.state.jobs
        self.failed = False

        class ConfiguredConnection(Connection):
            settings = self.pool.settings

        config = uvicorn.Config(
            app,
            # uvloop reads each upload 32 times in a row, and /healthz would wait for all of those reads.
            loop="asyncio",
            # On h11. httptools drops the body of a request that offers `Upgrade: h2c`, as Java does.
            http=ConfiguredConnection,
            ws="none",
            backlog=ACCEPTED_AT_ONCE,
            log_config=None,
            access_log=False,
            proxy_headers=False,  # Nothing here uses the client's address or scheme.
            server_header=False,
            timeout_keep_alive=self.pool.settings.keep_alive,
            timeout_graceful_shutdown=int(self.pool.settings.shutdown_grace) + 2,
        )
        logging.getLogger("uvicorn.error").addFilter(
            lambda record: not str(record.msg).startswith(UPGRADE_WARNINGS)
        )
        super().__init__(config)

    def run(self, sockets: list[socket.socket] | None = None) -> None:
        try:
            super().run(sockets)
        finally:
            _end_children()

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        # The event loop gives up the GIL at each system call, and by default waits 5 ms to get it back.
        sys.setswitchinterval(0.0005)
        keep_read_buffers()
        _allow_open_files(2 * self.pool.settings.max_connections + OTHER_FILES)
        await super().startup(sockets)
        for listener in sockets or []:
            listener.listen(BACKLOG)
            # The system would otherwise buffer megabytes, and a slow reader would look like a stalled one.
            listener.setsockopt(socket.IPPROTO_TCP, TCP_NOTSENT_LOWAT, UNSENT_BYTES)
        self._warming = asyncio.create_task(self._warm_up())

    async def on_tick(self, counter: int) -> bool:
        if counter % TICKS_PER_SECOND == 0:
            connections = [each for each in self.server_state.connections if isinstance(each, Connection)]
            if count := sum(connection.end_if_stalled() for connection in connections):
                logger.info("stalled connections closed", extra={"count": count})
            if self.pool.warm.is_set():
                self.pool.processes.recover()
        return await super().on_tick(counter)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._warming.cancel()
        self.pool.close()
        try:
            await super().shutdown(sockets)
        finally:
            self.jobs.stop()

    async def _warm_up(self) -> None:
        logger.info("loading the kernels; the first start compiles them")
        try:
            await self.pool.processes.add()
        except BusyError:  # The fork server has said why.
            self.failed = self.should_exit = True
            return
        gc.freeze()  # A full collection would walk every module's objects, and stall all requests.
        self.jobs.start()
        self.pool.warm.set()
        logger.info("ready")


def _allow_open_files(count: int) -> None:
    """Raise the soft limit on open files to `count`, as far as the hard limit allows."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft != resource.RLIM_INFINITY and soft < count:
        wanted = count if hard == resource.RLIM_INFINITY else min(count, hard)
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def _end_children() -> None:
    """Kill all processes that descend from this one.

    The pool and its fork server would end by themselves, but only after this process.
    """
    own = psutil.Process().children()
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            child.kill()
    psutil.wait_procs(own, timeout=2)

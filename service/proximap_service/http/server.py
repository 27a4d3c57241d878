"""The life of the API process: listen, warm up, start the workers, and stop them all in order."""

import asyncio
import gc
import logging
import socket
import sys
import threading
from contextlib import suppress

import uvicorn
from fastapi import FastAPI

import proximap
from proximap_service.jobs.service import Jobs
from proximap_service.pool.admission import Pool

logger = logging.getLogger(__name__)

# uvicorn logs both for each offer of HTTP/2, though to go on in HTTP/1.1 is the ordinary answer.
UPGRADE_WARNINGS = ("Unsupported upgrade request", "No supported WebSocket library")


class Server(uvicorn.Server):
    def __init__(self, app: FastAPI):
        self.pool: Pool = app.state.pool
        self.jobs: Jobs = app.state.jobs
        self.failed = False
        config = uvicorn.Config(
            app,
            # uvloop reads each upload 32 times in a row, and /healthz would wait for all of those reads.
            loop="asyncio",
            # httptools drops the body of a request that offers `Upgrade: h2c`, as Java and `curl --http2` do.
            http="h11",
            ws="none",
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_graceful_shutdown=int(self.pool.settings.shutdown_grace) + 2,
        )
        logging.getLogger("uvicorn.error").addFilter(
            lambda record: not str(record.msg).startswith(UPGRADE_WARNINGS)
        )
        super().__init__(config)

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        # The event loop gives up the GIL at each system call, and by default waits 5 ms to get it back.
        sys.setswitchinterval(0.0005)
        await super().startup(sockets)
        loop = asyncio.get_running_loop()
        # A daemon, so that Ctrl-C need not wait for the compiler.
        threading.Thread(target=self._warm_up, args=[loop], name="warm-up", daemon=True).start()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self.pool.close()
        try:
            await super().shutdown(sockets)
        finally:
            self.jobs.stop()

    def _warm_up(self, loop: asyncio.AbstractEventLoop) -> None:
        logger.info("loading the kernels; the first start compiles them")
        try:
            proximap.warm_up()
        except Exception:
            logger.exception("the kernels failed to compile")
            self.failed = self.should_exit = True
            return
        gc.freeze()  # A full collection would walk numba's many objects, and stall every request.
        with suppress(RuntimeError):  # The loop has closed meanwhile.
            loop.call_soon_threadsafe(self._become_ready)

    def _become_ready(self) -> None:
        if not self.should_exit:
            self.jobs.start()
            self.pool.warm.set()
            logger.info("ready")

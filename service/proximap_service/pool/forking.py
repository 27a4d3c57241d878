"""The fork server. This module imports little, so that it can start while the API is still loading."""

import multiprocessing
import os
from multiprocessing import forkserver

CONTEXT = multiprocessing.get_context("forkserver")
PRELOADED = ["proximap_service.pool.template", "proximap_service.tasks", "proximap_service.cli"]


def start_fork_server() -> None:
    """Returns at once. The first request for a process waits until the server is warm."""
    os.environ["PYTHONSAFEPATH"] = "1"  # Keeps the working folder off its import path.
    CONTEXT.set_forkserver_preload(PRELOADED)
    forkserver.ensure_running()

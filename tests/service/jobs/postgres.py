"""A throwaway PostgreSQL cluster on loopback."""

import os
import secrets
import shutil
import subprocess
import tempfile
from pathlib import Path

from tests.service.live import free_port

PASSWORD = "not-for-any-log"


class Postgres:
    def __init__(self):
        found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
        assert found, "PostgreSQL's initdb was not found."
        self._programs = Path(found).parent
        self._user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root.
        self._port = free_port()

    def __enter__(self):
        self._folder = tempfile.mkdtemp(prefix="proximap-postgres-")
        if self._user:
            shutil.chown(self._folder, self._user)
        self._run("initdb", "--no-sync", "--auth=trust", "--username=proximap", "--encoding=UTF8")
        self.start()
        return self

    def __exit__(self, *_):
        if Path(self._folder, "postmaster.pid").exists():
            self.crash()
        shutil.rmtree(self._folder)

    def new_url(self):
        """The service creates the database."""
        return self.url(f"jobs_{secrets.token_hex(4)}")

    def url(self, database, role="proximap"):
        return f"postgresql://{role}:{PASSWORD}@127.0.0.1:{self._port}/{database}"

    def start(self):
        options = f"-p {self._port} -c listen_addresses=127.0.0.1 -c unix_socket_directories=''"
        self._run("pg_ctl", "start", "--wait", "--log=log", f"--options={options}")

    def crash(self):
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def _run(self, program, *arguments):
        subprocess.run(
            [self._programs / program, *arguments],
            env={"PGDATA": self._folder, "LC_ALL": "C", "PATH": os.defpath},
            cwd=self._folder,
            user=self._user,
            stdout=subprocess.DEVNULL,
            check=True,
        )

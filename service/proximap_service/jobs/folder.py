"""The data folder: its layout, its format version, and changes that leave nothing half done.

format.json        {"version": 2}
jobs.sqlite        the jobs' records, unless they are in PostgreSQL
jobs/ID/           a job's input, and result/ once it is solved; each appears whole, by a rename
scratch/           changes under way, and large uploads
reserve            space set aside, so that a job can still be deleted when the disk is full
"""

import errno
import fcntl
import json
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

FORMAT_VERSION = 2
RESERVE_BYTES = 2**20
REQUEST = "request.json"


class FolderError(Exception):
    """The data folder cannot be used. The message is for the operator."""


class Change:
    """A note that a job's files may disagree with its record, and a place to build new ones.

    The note stays locked while its process lives, so whoever can lock it knows that it was abandoned.
    """

    def __init__(self, note: Path, file: BinaryIO):
        self.job_id = note.name.partition("-")[0]
        self.scratch = note.with_suffix("")
        self._note = note
        self.file = file

    def publish(self, target: Path) -> None:
        """Rename the scratch folder to `target`, durably. Fails if `target` exists already."""
        sync(self.scratch)
        self.scratch.rename(target)
        sync(target.parent)

    def close(self, *, settled: bool = True) -> None:
        """End the change. Unless the files are known to match the record, the note stays for a sweep."""
        with self.file:
            shutil.rmtree(self.scratch, ignore_errors=True)
            if settled:
                self._note.unlink(missing_ok=True)


class Folder:
    def __init__(self, root: Path):
        self.root = root.expanduser().absolute()
        self.database = self.root / "jobs.sqlite"
        self._marker = self.root / "format.json"
        self._jobs = self.root / "jobs"
        self._scratch = self.root / "scratch"
        self._reserve = self.root / "reserve"

    def open(self) -> None:
        """Create the folder, or check that this release can read it."""
        try:
            self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._check_format()
            self._jobs.mkdir(exist_ok=True)
            self._scratch.mkdir(exist_ok=True)
        except OSError as error:
            raise FolderError(
                f"Cannot use the data folder {self.root}: {error.strerror}. Set PROXIMAP_DATA_DIR to another."
            ) from error

    def _check_format(self) -> None:
        if not self._marker.exists():
            self._write_format(self._marker.with_suffix(f".{secrets.token_hex(4)}"))
        if (version := self._read_format()) > FORMAT_VERSION:
            raise FolderError(
                f"The data folder {self.root} has format version {version}, from a newer proximap; this one "
                f"reads up to version {FORMAT_VERSION}. Upgrade proximap, or change PROXIMAP_DATA_DIR."
            )

    def raise_format(self) -> None:
        """Mark the folder with this release's format version, which closes it to earlier releases.

        Only one process at a time may call this.
        """
        if self._read_format() < FORMAT_VERSION:
            self._write_format(self._marker.with_suffix(".new"))

    def _read_format(self) -> int:
        try:
            return int(json.loads(self._marker.read_bytes())["version"])
        except (ValueError, LookupError, TypeError) as error:
            raise FolderError(f"{self._marker} is damaged, or this is not a proximap data folder.") from error

    def _write_format(self, draft: Path) -> None:
        with durable(draft) as file:
            file.write(json.dumps({"version": FORMAT_VERSION}).encode())
        draft.replace(self._marker)
        sync(self.root)

    def job(self, job_id: str) -> Path:
        return self._jobs / job_id

    def result(self, job_id: str) -> Path:
        return self.job(job_id) / "result"

    def begin(self, job_id: str) -> Change:
        """Start a change to a job's files, by creating and locking its note."""
        while True:
            note = self._scratch / f"{job_id}-{secrets.token_hex(4)}.lock"
            held = note.open("xb")
            fcntl.flock(held, fcntl.LOCK_EX)
            if note.exists():  # Else a sweep came between its creation and its lock.
                return Change(note, held)
            held.close()

    @contextmanager
    def upload(self) -> Iterator[BinaryIO]:
        """Open a file for an upload, with a name so that it can be linked into a job's folder.

        The file is the note of a `Change`, so it is swept up after a kill.
        """
        change = self.begin("upload")
        try:
            yield change.file
        finally:
            change.close()

    def abandoned(self) -> Iterator[Change]:
        """Yield the unsettled changes whose notes no process has locked."""
        for note in self._scratch.glob("*.lock"):
            with suppress(FileNotFoundError, BlockingIOError), note.open("r+b") as held:
                fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)
                yield Change(note, held)

    @contextmanager
    def attend(self, job_id: str) -> Iterator[None]:
        """Hold a lock while working on a job. The system lets go of it when the process dies."""
        with ExitStack() as stack:
            with suppress(FileNotFoundError):
                fcntl.flock(stack.enter_context((self.job(job_id) / REQUEST).open("rb")), fcntl.LOCK_SH)
            yield

    def is_attended(self, job_id: str) -> bool:
        """Tell whether a live process holds the job's lock from `attend`. True if that cannot be told."""
        with suppress(OSError), (self.job(job_id) / REQUEST).open("r+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return False
        return True

    def keep_reserve(self) -> None:
        with self._reserve.open("ab") as file:
            # Random, since some file systems store zeros in no space.
            file.write(os.urandom(max(0, RESERVE_BYTES - file.tell())))

    def release_reserve(self) -> None:
        self._reserve.unlink(missing_ok=True)


@contextmanager
def durable(path: Path) -> Iterator[BinaryIO]:
    """Open a new file, whose content is on the disk when the block ends."""
    with path.open("wb") as file:
        yield file
        file.flush()
        _flush(file.fileno())


def _flush(descriptor: int) -> None:
    """Force an open file's data onto the disk.

    On macOS, `fsync` stops at the drive's cache. Some file systems there offer nothing better.
    """
    if full_sync := getattr(fcntl, "F_FULLFSYNC", None):
        try:
            fcntl.fcntl(descriptor, full_sync)
            return
        except OSError as error:
            if error.errno not in (errno.ENOTSUP, errno.ENOTTY, errno.EINVAL):
                raise
    os.fsync(descriptor)


def sync(path: Path) -> None:
    """Wait until a file's content, or a folder's list of names, is on the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        _flush(descriptor)
    finally:
        os.close(descriptor)

"""A cache of values that calls derive from a job, such as a map made ready for projections.

It lies in the job's result folder, so every process and replica finds it, only the job's owner reaches it,
and it goes with the job. Its arrays are mapped, not read. Any of it may be deleted at any time.

result/KIND-RELEASE/value.json    a dataclass, with the path of an .npy file in place of each array
"""

import logging
import os
import shutil
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from numpy.typing import NDArray

import proximap
from proximap_service.jobs.arrays import file_of, read_array, write_array
from proximap_service.jobs.folder import Folder, durable

logger = logging.getLogger(__name__)

Value = TypeVar("Value")

VALUE = "value.json"
RELEASE = proximap.__version__  # Another release may work things out differently, so each keeps its own.


def read_derived(result: Path, kind: type[Value]) -> Value | None:
    """Read the cached value of this class from a result folder; None if it is absent or damaged."""
    folder = _folder_of(result, kind)
    if not folder.exists():
        return None
    try:
        text = (folder / VALUE).read_bytes()
        return msgspec.json.decode(text, type=kind, dec_hook=lambda _, name: read_array(folder, name))
    except (OSError, EOFError, ValueError, msgspec.DecodeError):
        shutil.rmtree(folder, ignore_errors=True)  # What is left of it would block its successor.
        return None


def keep_derived(store: Folder, job_id: str, value: object) -> None:
    """Cache a value in the job's result folder, unless one of its class is already there.

    A failure, as on a full disk, only leaves the next call the same work.
    """
    target = _folder_of(store.result(job_id), type(value))
    try:
        change = store.begin(job_id)
        try:
            _write(change.scratch, value, target)
            change.publish(target)
        finally:
            # If the job was deleted meanwhile, the sweep of unsettled changes removes these files.
            change.close(settled=False)
    except OSError as error:
        if not target.exists():
            logger.warning("derived data not kept", extra={"job": job_id, "reason": error.strerror})


def _folder_of(result: Path, kind: type) -> Path:
    return result / f"{kind.__name__.lower()}-{RELEASE}"


def _write(scratch: Path, value: object, target: Path) -> None:
    numbers = count()

    def store_array(array: NDArray[Any]) -> str:
        if file := file_of(array):  # The job's points and its map are not stored a second time.
            return os.path.relpath(file.resolve().with_suffix(""), target.resolve())
        write_array(scratch, name := str(next(numbers)), array)
        return name

    scratch.mkdir()
    with durable(scratch / VALUE) as file:
        file.write(msgspec.json.encode(value, enc_hook=store_array))

"""A `multipart/form-data` body, taken apart into a file for each part."""

import io
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import BinaryIO

from multipart import MultipartError, MultipartSegment, PushMultipartParser, parse_options_header

from proximap.errors import InputError, listed, quoted
from proximap_service.formats.budget import Budget
from proximap_service.formats.errors import UnreadableError, naming
from proximap_service.formats.streams import BLOCK_BYTES, plain_file, spooled_file

MULTIPART = "multipart/form-data"


@dataclass(frozen=True)
class Part:
    """A file that is seekable and not gzipped, with the type and encoding that its sender declared."""

    file: BinaryIO
    media_type: str = ""
    charset: str | None = None


def boundary_of(content_type: str) -> str:
    """Return the boundary that a multipart Content-Type names, and refuse one without."""
    if not (boundary := parse_options_header(content_type)[1].get("boundary")):
        raise UnreadableError(
            f"The Content-Type {MULTIPART} lacks its `boundary`. Let the client set that header."
        )
    return str(boundary)


@contextmanager
def parts_of(
    body: BinaryIO, content_type: str, names: Collection[str], budget: Budget
) -> Iterator[dict[str, Part]]:
    """Open each part as a plain file, and refuse one that is not among `names`.

    Once gzip is undone, the parts count as one body. A part's type is not believed, since clients guess it
    from the file's name.
    """
    with ExitStack() as files:
        parts, size = {}, 0
        for name, (segment, file) in _split(body, content_type, names, budget, files).items():
            if not segment.size and not segment.filename:
                continue  # A browser sends a form's empty fields too.
            with naming(name):
                plain = files.enter_context(
                    plain_file(file, budget.limits, budget.reserve, spool_dir=budget.spool_dir)
                )
            budget.limits.check_bytes(size := size + plain.seek(0, io.SEEK_END))
            plain.seek(0)
            parts[name] = Part(plain, charset=segment.charset)
        yield parts


def _split(
    body: BinaryIO, content_type: str, names: Collection[str], budget: Budget, files: ExitStack
) -> dict[str, tuple[MultipartSegment, BinaryIO]]:
    """Copy each part into a temporary file, which `files` closes."""
    found: dict[str, tuple[MultipartSegment, BinaryIO]] = {}
    try:
        with PushMultipartParser(boundary_of(content_type)) as parser:
            for event in parser.parse_blocking(body.read, BLOCK_BYTES):
                budget.reserve(0)
                if isinstance(event, MultipartSegment):
                    file = files.enter_context(spooled_file(budget.spool_dir))
                    found[_checked_name(event.name or "", names, found)] = event, file
                elif event:
                    file.write(event)
    except MultipartError as error:
        raise UnreadableError(f"The body is not whole {MULTIPART}: {error}.") from None
    return found


def _checked_name(name: str, names: Collection[str], seen: Collection[str]) -> str:
    """Return a part's name, unless it is unknown or was seen before."""
    if name not in names:
        raise InputError(
            f"Unknown part {quoted(name)}. This route takes {listed(list(names))}, and options in "
            "the query string."
        )
    if name in seen:
        raise InputError(f"The part `{name}` is sent twice. Keep one.", field=name)
    return name

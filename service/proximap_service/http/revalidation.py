"""Entity tags, with which a client need not fetch a stored result twice."""

import hashlib
from pathlib import Path

from starlette.requests import Request
from werkzeug.http import parse_etags


def validators_of(request: Request, job_id: str, stored: Path, format_name: str) -> dict[str, str]:
    """Return the caching headers of a result, whose JSON is the file `stored`."""
    # Another release may write a format differently, and a job that is restored from a backup may run again.
    identity = f"{job_id} {format_name} {request.app.version} {stored.stat().st_mtime_ns}"
    tag = hashlib.sha256(identity.encode()).hexdigest()[:32]
    # Every use is checked, since a job can be deleted and a key withdrawn.
    return {"ETag": f'"{tag}"', "Cache-Control": "private, no-cache", "Vary": "Accept"}


def is_current(request: Request, etag: str) -> bool:
    """Tell whether the request's `If-None-Match` names this ETag.

    The comparison is weak, as RFC 9110 asks: a proxy that compresses a reply marks its tag as weak.
    """
    return parse_etags(",".join(request.headers.getlist("if-none-match"))).contains_weak(etag.strip('"'))

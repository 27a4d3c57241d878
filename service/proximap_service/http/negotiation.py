"""Choosing the form of a reply by `format` and by `Accept` (RFC 9110, section 12.5.1)."""

from collections.abc import Sequence

from starlette.requests import Request
from werkzeug.datastructures import MIMEAccept
from werkzeug.http import parse_accept_header

from proximap.errors import InputError, quoted
from proximap_service.errors import NotAcceptableError
from proximap_service.formats.writers import formats_of
from proximap_service.http.queries import refuse_repeats
from proximap_service.http.replies import FORMAT


def chosen_format(request: Request, result: type) -> str:
    """Return the result format that `format` names, or else the one that `Accept` prefers."""
    refuse_repeats(request, [FORMAT])
    named, formats = request.query_params.get(FORMAT), formats_of(result)
    if named is not None and named not in formats:
        choices = ", ".join(formats)
        raise InputError(f"`{FORMAT}` cannot be {quoted(named)} here. Use one of: {choices}.", field=FORMAT)
    names = {each.media_type: name for name, each in formats.items() if each.is_negotiated}
    return named or names[preferred_type(request, list(names))]


def preferred_type(request: Request, offered: Sequence[str]) -> str:
    """Return the offered media type that `Accept` prefers.

    The first is the default: it wins a tie, and is sent if none is asked for, unless it is ruled out.
    """
    accepted = accepted_types(request)
    if best := accepted.best_match(offered):
        return best
    if accepted.find(offered[0]) >= 0:  # So its q is 0.
        raise NotAcceptableError(f"`Accept` rules out every type of this reply: {', '.join(offered)}.")
    return offered[0]


def accepted_types(request: Request) -> MIMEAccept:
    ranges = parse_accept_header(",".join(request.headers.getlist("accept")))
    # Each type has one form here, so a parameter such as `charset` must not keep it from matching.
    return MIMEAccept([(media_range.partition(";")[0], quality) for media_range, quality in ranges])

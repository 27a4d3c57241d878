"""Many requests for embeddings in one body.

Small solves spend their time in Python, so threads would not speed them up. Instead several processes each
read the body and answer a share of it, and their replies join to one JSON text.
"""

import io
import mmap
import os
import time
from codecs import BOM_UTF8
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, BinaryIO

import msgspec

from proximap import Options
from proximap.declaring import Declared
from proximap.errors import InputError, LimitError
from proximap.operations.embed import EMBED
from proximap_service.calls import call_of
from proximap_service.errors import reported
from proximap_service.formats.errors import UnreadableError
from proximap_service.formats.streams import plain_file
from proximap_service.formats.writers import to_json
from proximap_service.pool.child import Context
from proximap_service.pool.messages import Content
from proximap_service.problem_documents import problem_document
from proximap_service.requests.body import Body
from proximap_service.requests.headers import split_query
from proximap_service.requests.json.body import read_json
from proximap_service.tasks import SMALL_WORK, EarlierJobFiles, Sent

MOST_REQUESTS = 10_000
TURN_SECONDS = 0.1  # After so long, a share lets any request that waits for its core go first.


class _Batch(msgspec.Struct, forbid_unknown_fields=True):
    requests: list[msgspec.Raw]


@dataclass(frozen=True)
class Share:
    """One of `count` parts of a batch, of about equally many bytes."""

    index: int
    count: int

    def of(self, requests: list[msgspec.Raw]) -> range:
        """Return the indices of the requests that belong to this share."""
        ends = list(accumulate(map(len, requests)))
        own = [place for place, end in enumerate(ends) if (end - 1) * self.count // ends[-1] == self.index]
        return range(own[0], own[-1] + 1) if own else range(0)


def answer_share(sent: Sent, share: Share, context: Context) -> Content:
    """Return a share's part of the reply's text."""
    requests, threads = _requests_in(sent, context), context.wait_for_core()
    defaults = split_query(EMBED, sent.query)[0]
    # Check each default on its own, not their combination, which the requests may complete.
    Declared.__post_init__(Options().resolved(**defaults))

    def blocks() -> Iterator[bytes]:
        yield b'{"results":[' if share.index == 0 else b""
        turn_ends = time.monotonic() + TURN_SECONDS
        for place in share.of(requests):
            if time.monotonic() > turn_ends:
                context.give_way()
                turn_ends = time.monotonic() + TURN_SECONDS
            yield b"," if place else b""
            with context.memory_reused():
                yield _answer(io.BytesIO(requests[place]), defaults, sent, threads, context)
        yield b"]}" if share.index == share.count - 1 else b""

    return context.reply(blocks())


def _requests_in(sent: Sent, context: Context) -> list[msgspec.Raw]:
    """Return the text of each request."""
    body = context.body
    if not isinstance(body, io.BytesIO):  # All shares have the same position in a file, so none may use it.
        context.reserve(size := os.fstat(body.fileno()).st_size)
        with mmap.mmap(body.fileno(), size, access=mmap.ACCESS_READ) as mapped:
            body = io.BytesIO(mapped[:])
    spool = context.settings.spool_folder
    with plain_file(body, sent.limits, context.reserve, gzipped=sent.gzipped, spool_dir=spool) as plain:
        if plain is not body:
            context.reserve(plain.seek(0, io.SEEK_END))
        plain.seek(0)
        text = plain.read().removeprefix(BOM_UTF8)
    try:
        requests = msgspec.json.decode(text, type=_Batch).requests
    except msgspec.ValidationError as error:
        message = f'A batch is {{"requests": [...]}}, with any defaults in the query string. {error}.'
        raise InputError(message, field="requests") from None
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise UnreadableError(f"A batch must be JSON, with null in place of NaN. {error}.") from None
    if len(requests) > MOST_REQUESTS:
        message = f"A batch takes at most {MOST_REQUESTS:,} requests, and this has {len(requests):,}."
        raise LimitError(message, field="requests")
    return requests


def _answer(request: BinaryIO, defaults: dict[str, Any], sent: Sent, threads: int, context: Context) -> bytes:
    """Return one entry of `results`: the request's embedding, or its error."""
    try:
        given = read_json(request, EMBED, sent.limits, context.reserve)
        body = Body({name: given.pop(name) for name in EMBED.fields if name in given}, defaults | given)
        call = call_of(EMBED, body, {}, sent.limits)
        call = call.resolved(lambda job_id: EarlierJobFiles(job_id, context), context.reserve)
        context.reserve((cost := call.cost()).memory)
        embedding = call.run(threads=threads if cost.work > SMALL_WORK else 1)
        return b'{"embedding":%b,"error":null}' % to_json(embedding)
    except Exception as error:
        problem = reported(error, "a request of a batch failed")
        return b'{"embedding":null,"error":%b}' % problem_document(problem).model_dump_json().encode()

"""Posting to a caller's URL, signed as the Standard Webhooks specification says."""

import asyncio
import base64
import hmac
import os
import socket
import ssl
import time
from functools import cache

import httpx

from proximap.errors import InputError, quoted
from proximap_service.settings import Settings, signing_key

FIELD = "callback_url"
DEFAULT_PORTS = {"http": 80, "https": 443}
ANSWER_SECONDS = 15


def allowed_url(text: str, settings: Settings) -> httpx.URL:
    """Parse a callback's URL as the sending client will, and refuse it unless the operator lists its host."""
    if not settings.callback_hosts:
        raise InputError(
            "This service makes no callbacks. The operator lists their hosts in PROXIMAP_CALLBACK_HOSTS.",
            field=FIELD,
        )
    try:
        url = httpx.URL(text)
        port = url.port or DEFAULT_PORTS.get(url.scheme, 0)
        is_valid = url.scheme in DEFAULT_PORTS and url.host and url.port != 0 and 0 < port < 2**16
    except (httpx.InvalidURL, ValueError):
        is_valid = False
    if not is_valid or url.userinfo:
        raise InputError(f"`{FIELD}` must be an http or https URL, without a user or password.", field=FIELD)
    host = url.raw_host.decode().lower()
    host = f"[{host}]" if ":" in host else host
    if {host, f"{host}:{port}"}.isdisjoint(settings.callback_hosts):
        raise InputError(
            f"`{FIELD}` leads to {quoted(f'{host}:{port}')}, which is not in PROXIMAP_CALLBACK_HOSTS. "
            "Use a listed host, or ask the operator.",
            field=FIELD,
        )
    return url


def post(url: httpx.URL, message_id: str, body: bytes, settings: Settings) -> int:
    """Post a signed body, and return the receiver's status code.

    Raises `TimeoutError` or `httpx.HTTPError` if no status comes.
    """
    assert settings.callback_secret  # Settings with hosts have one.
    moment = str(int(time.time()))
    signed = f"{message_id}.{moment}.".encode() + body
    signature = hmac.digest(signing_key(settings.callback_secret), signed, "sha256")
    headers = {
        "content-type": "application/json",
        "user-agent": "proximap",
        "webhook-id": message_id,
        "webhook-timestamp": moment,
        "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
    }
    return asyncio.run(_status_of(url, headers, body))


def cause_of(error: BaseException) -> str:
    """Say why a post failed, in words that hold nothing that the receiver sent."""
    match error:
        case ssl.SSLCertVerificationError():
            return f"its certificate was refused ({error.verify_message.rstrip('.')})"
        case ssl.SSLError():
            return f"TLS could not be set up ({error.reason})"
        case socket.gaierror():
            return "its name could not be resolved"
        case OSError(errno=int(code)):
            return os.strerror(code).lower()
        case httpx.RemoteProtocolError():
            return "it gave no valid HTTP answer"
        case BaseExceptionGroup():  # One error for each of the host's addresses.
            return cause_of(error.exceptions[0])
    earlier = error.__cause__ or error.__context__
    return cause_of(earlier) if earlier else type(error).__name__


async def _status_of(url: httpx.URL, headers: dict[str, str], body: bytes) -> int:
    # httpx's own timeouts are for each read, so a receiver that trickles would never meet them.
    async with (
        asyncio.timeout(ANSWER_SECONDS),
        httpx.AsyncClient(
            verify=_system_trust(), trust_env=False, follow_redirects=False, timeout=None
        ) as client,
        client.stream("POST", url, headers=headers, content=body) as response,
    ):
        return response.status_code


@cache
def _system_trust() -> ssl.SSLContext:
    return ssl.create_default_context()

"""Who may call: bearer keys or, without keys, only clients that are not another site's web page."""

import hashlib
import hmac
from ipaddress import ip_address
from typing import Annotated
from urllib.parse import urlsplit

from fastapi import Depends, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from proximap_service.problems import ForeignOriginError, UnauthorizedError
from proximap_service.settings import Settings

bearer = HTTPBearer(
    scheme_name="bearer", description="A secret from `PROXIMAP_API_KEYS`, if that is set.", auto_error=False
)


async def identify(
    request: Request, credentials: Annotated[HTTPAuthorizationCredentials | None, Depends(bearer)]
) -> str:
    """The owner of the request's key. Without keys there is one owner, with an empty name."""
    settings: Settings = request.app.state.settings
    if not settings.api_keys:
        _refuse_web_pages(request, settings.allowed_hosts)
        return ""
    sent = _digest(credentials.credentials if credentials else "")
    # Digests are of one length, and every key is compared, so that the time taken tells nothing.
    owners = [
        owner
        for owner, secret in settings.api_keys
        if hmac.compare_digest(sent, _digest(secret.get_secret_value()))
    ]
    if not owners:
        raise UnauthorizedError(
            "Send a valid key, as the header `Authorization: Bearer SECRET`.", {"WWW-Authenticate": "Bearer"}
        )
    request.state.owner = owners[0]
    return owners[0]


Owner = Annotated[str, Depends(identify)]


def _digest(secret: str) -> bytes:
    return hashlib.sha256(secret.encode()).digest()


def _refuse_web_pages(request: Request, allowed_hosts: list[str]) -> None:
    """A page can make a browser call this machine: directly, or through its own name (DNS rebinding)."""
    host = request.headers.get("host", "localhost").lower()
    if not _is_own_name(host, request.app.state.loopback, allowed_hosts):
        raise ForeignOriginError(
            "Without keys, the service does not answer to this host name. Call it as localhost, or have the "
            "operator set PROXIMAP_API_KEYS or add the name to PROXIMAP_ALLOWED_HOSTS."
        )
    origin = request.headers.get("origin")
    if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
        raise ForeignOriginError("Without keys, the service refuses calls from another site's web page.")


def _is_own_name(host: str, loopback: bool, allowed_hosts: list[str]) -> bool:
    try:
        name = urlsplit(f"//{host}").hostname or ""
        if name == "localhost" or name in allowed_hosts or "*" in allowed_hosts:
            return True
        # Only a name can be rebound, so a service that listens widely may be called by any of its addresses.
        return ip_address(name).is_loopback or not loopback
    except ValueError:
        return False

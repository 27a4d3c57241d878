"""Who may call: bearer keys or, without keys, only clients that are not another site's web page."""

import hashlib
import hmac
import re
from ipaddress import ip_address
from typing import Annotated

from fastapi import Depends, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from proximap_service.errors import ForeignOriginError, UnauthorizedError
from proximap_service.settings import Settings

HOST = re.compile(r"([\w.-]+|\[[\da-f:.]+\])(:\d+)?")

bearer = HTTPBearer(
    scheme_name="bearer", description="A secret from `PROXIMAP_API_KEYS`, if that is set.", auto_error=False
)


async def identify(
    request: Request, credentials: Annotated[HTTPAuthorizationCredentials | None, Depends(bearer)]
) -> str:
    """The owner of the request's key. Without keys there is one owner, with an empty name."""
    settings: Settings = request.app.state.settings
    if not settings.api_keys:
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


class OriginGuard:
    """Middleware for a service without keys, which any web page could otherwise call through its visitor's
    browser: directly, or under the page's own host name by DNS rebinding."""

    def __init__(self, app: ASGIApp, allowed_hosts: list[str], loopback: bool):
        self.app = app
        self.allowed_hosts = {"localhost", *allowed_hosts}
        self.loopback = loopback

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            self._check(Headers(scope=scope))
        await self.app(scope, receive, send)

    def _check(self, headers: Headers) -> None:
        host = headers.get("host", "localhost").lower()
        if not self.answers_to(host):
            raise ForeignOriginError(
                "Without keys, the service does not answer to this host name. Call it as localhost, or have "
                "the operator set PROXIMAP_API_KEYS or add the name to PROXIMAP_ALLOWED_HOSTS."
            )
        origin = headers.get("origin")
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            raise ForeignOriginError("Without keys, the service refuses calls from another site's web page.")

    def answers_to(self, host: str) -> bool:
        if not (found := HOST.fullmatch(host)):
            return False
        name = found[1].strip("[]")
        if name in self.allowed_hosts or "*" in self.allowed_hosts:
            return True
        # Only a public name can be rebound. So a service that listens widely also answers to any address,
        # and to a bare name such as a container's.
        try:
            address = ip_address(name)
        except ValueError:
            return not self.loopback and "." not in name
        return not self.loopback or address.is_loopback

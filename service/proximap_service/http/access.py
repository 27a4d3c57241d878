"""Who is calling: bearer keys and their owners."""

import hashlib
import hmac
from typing import Annotated

from fastapi import Depends, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from proximap_service.errors import UnauthorizedError
from proximap_service.settings import Settings

bearer = HTTPBearer(
    scheme_name="bearer", description="A secret from `PROXIMAP_API_KEYS`, if that is set.", auto_error=False
)


async def identify(
    request: Request, credentials: Annotated[HTTPAuthorizationCredentials | None, Depends(bearer)]
) -> str:
    """Return the owner of the request's key, or refuse the request.

    A service without keys has one owner, with an empty name.
    """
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

"""Which web pages may call: the service's own, and those of `PROXIMAP_ALLOWED_ORIGINS`."""

from collections.abc import Collection
from ipaddress import ip_address

from starlette.datastructures import Headers
from starlette.middleware.cors import CORSMiddleware
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from proximap_service import warning_header
from proximap_service.errors import ForeignOriginError
from proximap_service.http.problems import problem_response
from proximap_service.settings import HOST_AND_PORT

EXPOSED = (
    "Accept-Encoding",
    "Allow",
    "ETag",
    "Location",
    "Retry-After",
    "WWW-Authenticate",
    "X-Request-ID",
    warning_header.NAME,
)


class CrossOrigin(CORSMiddleware):
    """CORS middleware for the allowed origins.

    The service reads no cookies, so a listed page may send any header, such as a tracing library's.
    """

    def __init__(self, app: ASGIApp, allowed_origins: Collection[str]):
        super().__init__(
            app,
            allowed_origins,
            allow_methods=["*"],
            allow_headers=["*"],
            allow_private_network=True,
            expose_headers=EXPOSED,
        )

    def preflight_response(self, request_headers: Headers) -> Response:
        if not self.is_allowed_origin(request_headers["origin"]):
            return problem_response(ForeignOriginError("This origin is not in PROXIMAP_ALLOWED_ORIGINS."))
        return super().preflight_response(request_headers)


class OriginGuard:
    """Middleware that refuses foreign hosts and origins, for a service without keys.

    Any web page could otherwise call the service through its visitor's browser: directly, or under the page's
    own host name by DNS rebinding.
    """

    def __init__(
        self, app: ASGIApp, allowed_hosts: list[str], loopback: bool, allowed_origins: Collection[str] = ()
    ):
        self.app = app
        self.allowed_hosts = allowed_hosts
        self.loopback = loopback
        self.allowed_origins = allowed_origins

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
        if origin is not None and not self.trusts(origin.lower(), host, headers.get("sec-fetch-site")):
            raise ForeignOriginError(
                "Without keys, the service refuses calls from another site's web page. The operator can add "
                "a proxy's host to PROXIMAP_ALLOWED_HOSTS, or the page's origin to PROXIMAP_ALLOWED_ORIGINS."
            )

    def answers_to(self, host: str) -> bool:
        """Tell whether the service accepts requests with this `Host` header."""
        if not (name := _name_of(host)):
            return False
        if name == "localhost" or self._is_listed(host) or "*" in self.allowed_hosts:
            return True
        # Only a public name can be rebound. So a service that listens widely also answers to any address,
        # and to a bare name such as a container's.
        try:
            address = ip_address(name)
        except ValueError:
            return not self.loopback and "." not in name
        return not self.loopback or address.is_loopback

    def trusts(self, origin: str, host: str, site: str | None) -> bool:
        """Tell whether a web page of this origin may call the service.

        `site` is the browser's `Sec-Fetch-Site`, which it sends only over TLS or to localhost.
        """
        page_host = origin.partition("://")[2]
        if origin in (f"http://{host}", f"https://{host}", *self.allowed_origins):
            return True
        # A proxy may have replaced `Host` with the service's address, as nginx does by default.
        if site is None:
            return self._is_listed(page_host)
        return site == "same-origin" and (self._is_listed(page_host) or "*" in self.allowed_hosts)

    def _is_listed(self, host: str) -> bool:
        return host in self.allowed_hosts or _name_of(host) in self.allowed_hosts


def _name_of(host: str) -> str | None:
    return found[1].strip("[]") if (found := HOST_AND_PORT.fullmatch(host)) else None

"""Serving under a proxy's path prefix."""

from starlette.types import ASGIApp, Receive, Scope, Send


class Prefix:
    """Middleware that sets ASGI's `root_path`, with which `path` must then begin.

    uvicorn's own option suits only a proxy that strips the prefix. A Kubernetes Ingress keeps it.
    """

    def __init__(self, app: ASGIApp, root_path: str):
        self.app = app
        self.root_path = root_path

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            scope["root_path"] = self.root_path
            if not scope["path"].startswith(f"{self.root_path}/"):
                scope["path"] = self.root_path + scope["path"]
        await self.app(scope, receive, send)

"""Serves the page. It needs no key; the calls that it makes do."""

from pathlib import Path

from fastapi import APIRouter
from fastapi.responses import FileResponse
from starlette.exceptions import HTTPException

MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
FILES = {
    path.name: path for path in (Path(__file__).parent / "static").iterdir() if path.suffix in MEDIA_TYPES
}
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)
# Not cached, or an upgrade could leave a browser with modules of two releases.
HEADERS = {"Content-Security-Policy": POLICY, "Cache-Control": "no-cache"}

router = APIRouter(include_in_schema=False)


@router.api_route("/", methods=["GET", "HEAD"])
async def get_page() -> FileResponse:
    return await get_page_file("index.html")


@router.api_route("/page/{name}", methods=["GET", "HEAD"])
async def get_page_file(name: str) -> FileResponse:
    if name not in FILES:
        raise HTTPException(404)
    return FileResponse(FILES[name], headers=HEADERS, media_type=MEDIA_TYPES[FILES[name].suffix])

"""The page and its scripts. They hold no data, so they need no token."""

from functools import cache
from importlib.resources import files
from pathlib import PurePath

from fastapi import APIRouter
from starlette.exceptions import HTTPException
from starlette.responses import Response

# Not from `mimetypes`, which asks the machine, and a browser runs no module that has a wrong type.
_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}

router = APIRouter()


@router.api_route("/", methods=["GET", "HEAD"])
async def page() -> Response:
    return await static("index.html")


@router.get("/static/{name}")
async def static(name: str) -> Response:
    if name not in _contents():
        raise HTTPException(404)
    return Response(_contents()[name], media_type=_TYPES[PurePath(name).suffix])


@cache
def _contents() -> dict[str, bytes]:
    """All at once, so that an upgrade under a running gateway never mixes two releases."""
    folder = files("moorage_gateway.dashboard") / "static"
    return {file.name: file.read_bytes() for file in folder.iterdir() if PurePath(file.name).suffix in _TYPES}

"""Reading a request's body, but never more of it than is allowed."""

import asyncio

from starlette.datastructures import Headers
from starlette.requests import Request

from moorage_gateway.errors import Refused
from moorage_schemas import limits
from moorage_schemas.reasons import Reason


async def read_body(request: Request, most_bytes: int) -> bytes:
    check_size(declared_size(request.headers), most_bytes)
    body = bytearray()
    try:
        async with asyncio.timeout(limits.GATEWAY_PATIENCE_SECONDS):
            async for chunk in request.stream():
                body += chunk
                check_size(len(body), most_bytes)
    except TimeoutError:
        raise Refused(408, "too_slow", f"the body did not come within {limits.GATEWAY_PATIENCE_SECONDS} s") from None
    return bytes(body)


def declared_size(headers: Headers) -> int:
    return int(headers.get("content-length", 0))  # The server has checked that it is a number.


def check_size(size: int, most_bytes: int) -> None:
    if size > most_bytes:
        raise Refused(413, Reason.TOO_LARGE, f"the body is too large; the limit is {most_bytes:,} bytes")

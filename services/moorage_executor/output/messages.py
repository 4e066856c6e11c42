"""What a gateway asks of an executor, and the answer.

Both are signed with the secret that the two share, which is never sent. So whoever announces a node learns nothing from
a request, and a gateway passes on only what an executor has said.
"""

import hashlib
import hmac
from base64 import b64decode, b64encode
from collections.abc import Mapping
from typing import Annotated

import orjson
from pydantic import BaseModel, Field

from moorage_executor.output.pieces import Piece
from moorage_log.interface import BadSecurity
from moorage_log.variables import secret_in
from moorage_schemas import limits

PATH = "/v1/output"
SIGNATURE_HEADER = "Moorage-Signature"
SECRET_VARIABLE = "MOORAGE_OUTPUT_SECRET"
FRESH_SECONDS = 300

_LEAST_SECRET_BYTES = 16

Number = Annotated[int, Field(ge=0, le=limits.IDENTIFIER)]


class Request(BaseModel):
    time: float
    origin: str
    node: str
    job: str
    uid: Number
    offsets: Annotated[dict[Number, Number], Field(max_length=limits.OUTPUT_TASKS)]  # by task
    most: Annotated[int, Field(ge=0, le=limits.OUTPUT_BYTES)]  # bytes of each


def output_secret() -> bytes | None:
    secret = secret_in(SECRET_VARIABLE)
    if secret is not None and len(secret) < _LEAST_SECRET_BYTES:
        raise BadSecurity(
            f"{SECRET_VARIABLE} is shorter than {_LEAST_SECRET_BYTES} bytes; make one with `openssl rand -hex 32`"
        )
    return secret


def signature(secret: bytes, body: bytes, of_request: str = "") -> str:
    """That of an answer covers the request's, so it fits no other."""
    return hmac.new(secret, f"{of_request}\n".encode() + body, hashlib.sha256).hexdigest()


def is_signed(claimed: str | None, secret: bytes, body: bytes, of_request: str = "") -> bool:
    return hmac.compare_digest((claimed or "").encode(), signature(secret, body, of_request).encode())


def dump_pieces(pieces: Mapping[int, Piece]) -> bytes:
    return orjson.dumps(
        [[task, offset, size, b64encode(data).decode()] for task, (offset, size, data) in pieces.items()]
    )


def load_pieces(body: bytes) -> dict[int, Piece]:
    return {task: Piece(offset, size, b64decode(data)) for task, offset, size, data in orjson.loads(body)}

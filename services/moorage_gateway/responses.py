"""JSON as the command line prints it. FastAPI's own way would validate and copy each of 100,000 rows."""

from collections.abc import Mapping

import orjson
from starlette.responses import Response


def json_response(value: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(orjson.dumps(value, option=orjson.OPT_NON_STR_KEYS), status, headers, "application/json")

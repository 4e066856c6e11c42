"""The routes, put together."""

from functools import cache

from fastapi import FastAPI, Request
from starlette.responses import Response
from starlette.types import ASGIApp

from moorage_gateway import dashboard, health, log_routes, reads, stream, writes
from moorage_gateway.context import Gateway
from moorage_gateway.errors import EXPECTED, Refused, as_refusal
from moorage_gateway.guard import Guard
from moorage_gateway.openapi import document_of
from moorage_gateway.origins import Origins
from moorage_metrics.gateway import Measured

_DESCRIPTION = (
    "Submit and steer jobs, and ask why, about any moment. Times are seconds since the epoch. "
    "Later releases add keys and reasons, so ignore those that you do not know."
)


def app_for(gateway: Gateway, origins: Origins) -> ASGIApp:
    app = FastAPI(
        title="Moorage",
        version=health.VERSION,
        description=_DESCRIPTION,
        docs_url=None,  # Both pages load their scripts from the network.
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.gateway = gateway
    for kind in EXPECTED:
        app.add_exception_handler(kind, _refuse)
    app.add_exception_handler(Exception, _apologise)
    for module in reads, writes, stream, health, log_routes, dashboard:
        app.include_router(module.router)
    app.openapi = cache(lambda: document_of(app))  # type: ignore[method-assign]
    return Measured(Guard(app, origins, gateway.callers))


async def _refuse(_: Request, error: Exception) -> Response:
    return as_refusal(error).response()


async def _apologise(_: Request, error: Exception) -> Response:
    return Refused(500, "internal_error", "this is a fault in the gateway; its log has the traceback").response()

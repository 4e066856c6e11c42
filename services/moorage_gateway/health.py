"""The routes that say how the gateway is, and who the caller is to it."""

from importlib.metadata import version

from fastapi import APIRouter
from starlette.responses import PlainTextResponse, Response

from moorage_gateway import models
from moorage_gateway.access import ReaderDep
from moorage_gateway.context import GatewayDep
from moorage_gateway.errors import ERRORS, Refused
from moorage_gateway.responses import json_response
from moorage_metrics.gateway import REGISTRY
from moorage_metrics.server import CONTENT_TYPE

VERSION = version("moorage")

router = APIRouter(tags=["gateway"], responses=ERRORS)


@router.get("/healthz", response_model=models.Health)
async def health() -> Response:
    """The process serves requests. An outage of the log does not change that, since a restart would not help."""
    return json_response({"ok": True})


@router.get("/readyz", response_model=models.Health)
async def readiness(gateway: GatewayDep) -> Response:
    """The gateway has read the journal, and the log answers. It says nothing of the scheduler."""
    if gateway.outage:  # Its message names the brokers, and this route needs no token.
        raise Refused(503, "log_unavailable", "the journal cannot be read; the gateway's own log says why")
    if not gateway.is_ready:
        raise Refused(503, "starting", "the gateway is still reading the journal")
    return json_response({"ok": True})


@router.get("/metrics", response_class=PlainTextResponse)
async def metrics(gateway: GatewayDep, _: ReaderDep) -> Response:
    """The cluster's metrics and the gateway's own, for Prometheus."""
    return Response(await gateway.metrics.exposition(REGISTRY), media_type=CONTENT_TYPE)


@router.get("/v1/whoami", response_model=models.WhoAmI)
async def whoami(caller: ReaderDep, gateway: GatewayDep) -> Response:
    """The token's user and role, and the cluster that this gateway serves."""
    about = {"cluster": gateway.log.cluster, "read_only": gateway.read_only, "version": VERSION}
    return json_response(caller._asdict() | about)

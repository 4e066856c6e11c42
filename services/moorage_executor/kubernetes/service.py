"""The executor of all nodes of a Kubernetes cluster. It keeps nothing of its own: the pods and the log have it all."""

import asyncio
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from typing import NoReturn

import orjson
import structlog

from moorage_executor.errors import BadNode
from moorage_executor.following import Decisions
from moorage_executor.kubernetes.api import Api
from moorage_executor.kubernetes.fleet import Fleet
from moorage_executor.kubernetes.inquiry import Inquiry, Known, Wait
from moorage_executor.kubernetes.logs import in_pods
from moorage_executor.kubernetes.options import EXECUTOR, Options
from moorage_executor.kubernetes.pods import Pods
from moorage_executor.kubernetes.watching import Watch
from moorage_executor.origin import read_origin
from moorage_executor.outage import Outage
from moorage_executor.outbox import Outbox
from moorage_executor.output.server import OutputServer
from moorage_executor.racing import until_first
from moorage_log.interface import Log
from moorage_metrics import executor as metrics

_FAREWELL_SECONDS = 5

logger = structlog.get_logger("moorage.executor")


class KubernetesExecutor:
    def __init__(self, log: Log, api: Api, options: Options, inquiry: Inquiry, output: OutputServer | None) -> None:
        self._log, self._api, self._options, self._output = log, api, options, output
        self._opened = ExitStack()
        self._outage = Outage()
        self._inquiry = _Patient(inquiry, self._outage)
        self._outbox = Outbox(log, self._outage)
        self._decisions = Decisions(log, self._outage)

    async def run(self, stop: asyncio.Event) -> None:
        try:
            await until_first(self._outbox.run(), self._live(stop))
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None
        finally:
            self._opened.close()
            await self._decisions.close()

    async def _live(self, stop: asyncio.Event) -> None:
        await until_first(self._serve(), stop.wait())
        with suppress(TimeoutError):
            await asyncio.wait_for(self._outbox.emptied(), _FAREWELL_SECONDS)

    async def _serve(self) -> None:
        api, options = self._api, self._options
        for namespace in options.namespaces:
            if not await api.find(f"/api/v1/namespaces/{namespace}"):
                raise BadNode(f"--namespace: there is no namespace {namespace}")
        origin = await read_origin(self._log) or await self._begin_the_journal()
        if self._output:
            self._opened.enter_context(self._output.serving(origin, in_pods(api, options.namespaces)))
        await self._decisions.skip_to_the_end()
        known = await self._inquiry.known()
        nodes, all_pods = (Watch(api, f"/api/v1/{kind}", lambda *_: None) for kind in ("nodes", "pods"))
        await nodes.list()
        await all_pods.list()
        api.is_patient = self._outage.outlasts_denials = True
        async with asyncio.TaskGroup() as work:
            pods = Pods(api, options, origin, work)
            fleet = Fleet(api, options, pods, self._outbox, known)
            for watch, changed in (nodes, fleet.mirror.see_node), (all_pods, fleet.see_pod):
                watch.changed = changed
                for item in watch.objects.values():
                    changed(None, item)
                work.create_task(watch.follow())
            self._measure(fleet)
            work.create_task(pods.sweep(self._outbox))
            work.create_task(fleet.desk.serve())
            work.create_task(fleet.desk.explain(self._inquiry))
            logger.info("mirroring nodes", nodes=len(nodes.objects), namespaces=options.namespaces)
            await self._follow(fleet)

    async def _begin_the_journal(self) -> str:
        """Pods are marked with the origin, and a blank log has none until its first event. This one changes nothing."""
        self._outbox.send({"type": "policy.set", "by": EXECUTOR})
        logger.info("waiting for a scheduler to begin the journal", log=self._log.address)
        return str(await self._outage.outlast(lambda: read_origin(self._log, wait=True)))

    async def _follow(self, fleet: Fleet) -> NoReturn:
        while True:
            for record in await self._decisions.read():
                fleet.hear(orjson.loads(record.value))

    def _measure(self, fleet: Fleet) -> None:
        """The metrics are read in another thread, so the members are copied first."""
        metrics.SERVING.set_function(
            lambda: all(it.phase in ("outside", "serving") for it in list(fleet.members.values()))
        )
        metrics.TASKS.set_function(lambda: sum(it.reconciler.alive for it in list(fleet.members.values())))
        metrics.WAITING_FOR_LOG.set_function(lambda: self._outage.is_on)


class _Patient:
    def __init__(self, inquiry: Inquiry, outage: Outage) -> None:
        self._inquiry, self._outage = inquiry, outage

    async def known(self) -> Known:
        return await self._outage.outlast(self._inquiry.known)

    async def waits(self, told: Mapping[str, str | None]) -> Mapping[str, Wait]:
        return await self._outage.outlast(lambda: self._inquiry.waits(told))

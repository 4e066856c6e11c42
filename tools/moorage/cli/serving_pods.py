"""Running the Kubernetes executor, with a reader of the journal for its questions."""

import socket
from collections.abc import Mapping
from dataclasses import replace
from itertools import islice

import orjson

from moorage.cli.signals import begin_service
from moorage_engine.state import Job, Phase
from moorage_executor.kubernetes.api import connect
from moorage_executor.kubernetes.inquiry import GuestJob, Known, Wait
from moorage_executor.kubernetes.options import EXECUTOR, Options
from moorage_executor.kubernetes.service import KubernetesExecutor
from moorage_executor.output.listening import listen
from moorage_log.address import open_log, refuse_gateway
from moorage_metrics import executor as executor_metrics
from moorage_metrics.server import metrics_served
from moorage_views.answers import Answers
from moorage_views.explaining import standing_of
from moorage_views.listings import job_row

_EXPLAINED_AT_ONCE = 100


async def serve_pods(
    address: str | None,
    cluster: str,
    options: Options,
    metrics: tuple[str, int | None],
    output: tuple[str | None, str | None],
) -> None:
    """`output` is where to serve it, and the name by which a gateway reaches that."""
    refuse_gateway(address, "executor")
    server, url = (None, None) if output[0] is None else listen(output[0], None, output[1] or socket.gethostname())
    options = replace(options, output=url)
    signals = begin_service()
    log = open_log(address, cluster)
    try:
        async with connect(options.kubeconfig) as api:
            with metrics_served(*metrics, executor_metrics.REGISTRY):
                await KubernetesExecutor(log, api, options, _Journal(Answers(log)), server).run(signals.stop)
    finally:
        await log.close()


class _Journal:
    def __init__(self, answers: Answers) -> None:
        self._answers = answers

    async def known(self) -> Known:
        state = (await self._answers.view()).state
        mirrored = [node for node in state.nodes.values() if node.spec.executor == EXECUTOR]
        return Known(
            {node.name: node.cordon.reason if node.cordon else None for node in mirrored},
            {
                name: GuestJob(pods, job.user, job.runs_on)
                for name, job in state.jobs.items()
                if (pods := _pods_of(job))
            },
            list(state.queues),
            {id for node in mirrored for id, task in node.tasks.items() if task.started},
        )

    async def waits(self, told: Mapping[str, str | None]) -> Mapping[str, Wait]:
        view = await self._answers.view()
        jobs = [job for name in told if (job := view.state.jobs.get(name)) and job.phase is Phase.WAITING]
        news = ((job, reason) for job in jobs if (reason := job_row(view, job)["reason"]) != told[job.name])
        return {
            job.name: Wait(str(reason), " ".join(standing_of(view.index, job)["summary"]))
            for job, reason in islice(news, _EXPLAINED_AT_ONCE)
        }


def _pods_of(job: Job) -> list[str]:
    if not (job.user or "").startswith("namespace:"):
        return []
    lists = [orjson.loads(run).get("pods") for run in job.runs]
    return [str(uid) for uids in lists if isinstance(uids, list) for uid in uids]

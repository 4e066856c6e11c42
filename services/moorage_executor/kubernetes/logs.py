"""The logs of the pods of tasks: for a user with a kubeconfig, and for a gateway that asks the executor."""

import asyncio
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from moorage_executor.errors import ExecutorError
from moorage_executor.kubernetes.api import Api, Json
from moorage_executor.kubernetes.phases import path_of, task_of
from moorage_executor.output.pieces import Piece

if TYPE_CHECKING:  # A command that reads logs needs no server.
    from moorage_executor.output.messages import Request
    from moorage_executor.output.server import ReadPieces

_ANSWER_SECONDS = 4  # A gateway waits for five.


class PodLogs:
    def __init__(self, origin: str, namespaces: Sequence[str]) -> None:
        self.faults: dict[int, str] = {}  # why a task's log was not read
        self._origin, self._namespaces = origin, namespaces
        self._pods: dict[int, Json] = {}

    async def read(self, api: Api, node: str, offsets: Mapping[int, int], most: int | None = None) -> dict[int, Piece]:
        """The API has no offsets, so each read fetches the whole log. The kubelet rotates it, by default at 10 MiB."""
        if offsets.keys() - self._pods.keys():
            await self._find_on(api, node)
        pieces = {}
        for task, offset in offsets.items():
            if (log := await self._log_of(api, task)) is not None:
                start = offset if offset <= len(log) else 0
                pieces[task] = Piece(start, len(log), log[start:][:most])
        return pieces

    async def _find_on(self, api: Api, node: str) -> None:
        for namespace in self._namespaces:
            listed = await api.call(
                "GET", f"/api/v1/namespaces/{namespace}/pods", fieldSelector=f"spec.nodeName={node}"
            )
            self._pods |= {task.id: pod for pod in listed["items"] if (task := task_of(pod, self._origin))}

    async def _log_of(self, api: Api, task: int) -> bytes | None:
        if not (pod := self._pods.get(task)):
            self.faults[task] = "its pod has not been made yet, or has been deleted"
            return None
        try:
            return await api.raw("GET", f"{path_of(pod)}/log", container=pod["spec"]["containers"][0]["name"])
        except ExecutorError as error:
            self.faults[task] = f"of the pod {pod['metadata']['name']}, {error}"
            return None


def in_pods(api: Api, namespaces: Sequence[str]) -> "ReadPieces":
    """For the threads of an output server. The requests are made in the event loop that calls this."""
    loop = asyncio.get_running_loop()

    def read(request: "Request", most: int) -> Mapping[int, Piece]:
        reading = PodLogs(request.origin, namespaces).read(api, request.node, request.offsets, most)
        try:
            return asyncio.run_coroutine_threadsafe(asyncio.wait_for(reading, _ANSWER_SECONDS), loop).result()
        except TimeoutError:
            raise ExecutorError("the API server or the kubelet does not answer") from None

    return read

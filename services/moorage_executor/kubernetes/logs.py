"""The logs of the pods of tasks, read with the user's own kubeconfig."""

from collections.abc import Sequence

from moorage_executor.errors import ExecutorError
from moorage_executor.kubernetes.api import Api, Json, connect
from moorage_executor.kubernetes.phases import path_of, task_of
from moorage_executor.output.pieces import Piece
from moorage_schemas.decisions import TaskStart


class PodLogs:
    def __init__(self, origin: str, namespaces: Sequence[str]) -> None:
        self.faults: dict[int, str] = {}  # why a task's log was not read
        self._origin, self._namespaces = origin, namespaces
        self._pods: dict[int, Json] = {}

    async def read(self, wanted: Sequence[tuple[TaskStart, int]]) -> dict[int, Piece]:
        """Each from its offset. The API has no offsets, so each read fetches the whole log."""
        pieces = {}
        try:
            async with connect(None) as api:
                for node in {task.node for task, _ in wanted if task.id not in self._pods}:
                    await self._find_on(api, node)
                for task, offset in wanted:
                    if (log := await self._log_of(api, task.id)) is not None:
                        start = offset if offset <= len(log) else 0
                        pieces[task.id] = Piece(start, len(log), log[start:])
        except ExecutorError as error:
            self.faults |= {task.id: str(error) for task, _ in wanted}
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

"""One node's part in the cluster: it joins, and obeys its orders in turn, without holding up other nodes."""

from collections import deque
from typing import Literal

import structlog

from moorage_executor.backend import Size
from moorage_executor.kubernetes.api import Json
from moorage_executor.kubernetes.backend import PodBackend
from moorage_executor.kubernetes.options import EXECUTOR
from moorage_executor.kubernetes.pods import Pods
from moorage_executor.orders import OrderReader, Start, Stop
from moorage_executor.outbox import Outbox
from moorage_executor.reconciler import Reconciler
from moorage_schemas.decisions import Assignments

_SYNC_AFTER_TASKS = 200  # bounds the record of ended tasks

logger = structlog.get_logger("moorage.executor")


class Member:
    def __init__(self, name: str, backend: PodBackend, pods: Pods, outbox: Outbox) -> None:
        self.name, self.backend = name, backend
        self.reconciler = Reconciler(backend, outbox)
        self.phase: Literal["outside", "joining", "syncing", "serving"] = "outside"
        self.join_id = ""
        self._pods, self._outbox = pods, outbox
        self._reader = OrderReader(name, EXECUTOR)
        self._orders: deque[Start | Stop | Size | list[Assignments] | None] = deque()  # None: it was removed
        self._parts: list[Assignments] = []
        self._is_open = self._is_working = self._sync_asked = False

    def join(self, description: Json) -> None:
        """Until it is answered, decisions answer events of the node's past."""
        if not self._is_open:
            self.reconciler.open(self._pods.origin)
            self._is_open = True
        self.phase, self.join_id = "joining", self._reader.new_join_id()
        self._outbox.send(description | {"id": self.join_id})
        self._parts, self._sync_asked = [], False

    def answered(self, answer: Json) -> None:
        if answer["type"] == "reject":
            logger.warning("the scheduler rejected a node", node=self.name, cause=answer["message"])
            self.phase = "outside"
        else:
            self.phase = "syncing"
            self._ask_for_assignments()

    def leave(self) -> None:
        self.phase, self.join_id = "outside", ""
        self._enqueue(None)

    def hear(self, decision: Json) -> None:
        for order in self._reader.orders_in(decision):
            if isinstance(order, Assignments) and self.phase in ("syncing", "serving"):
                self._parts.append(order)
                if not order.more:
                    self._enqueue(self._parts)
                    self.phase, self._parts = "serving", []
            elif isinstance(order, Start | Stop | Size) and self.phase == "serving":
                self._enqueue(order)

    def _enqueue(self, order: Start | Stop | Size | list[Assignments] | None) -> None:
        self._orders.append(order)
        if not self._is_working:
            self._is_working = True
            self._pods.in_background(self._work())

    async def _work(self) -> None:
        reconciler = self.reconciler
        while self._orders:
            match self._orders.popleft():
                case Start(tasks):
                    reconciler.start(tasks)
                case Stop(tasks, grace, why):
                    logger.info("told to stop tasks", tasks=len(tasks), grace=grace, **why)
                    reconciler.stop(tasks, grace)
                case Size() as size:
                    reconciler.resize(size)
                case list(parts):
                    await reconciler.assign(
                        [it for part in parts for it in part.tasks], [it for part in parts for it in part.stopping]
                    )
                    self._sync_asked = False
                case None:
                    await reconciler.vacate()
            if not self._orders:
                await reconciler.launch_due()
        self._is_working = False
        if reconciler.remembered >= _SYNC_AFTER_TASKS and self.phase == "serving":
            self._ask_for_assignments()

    def _ask_for_assignments(self) -> None:
        if not self._sync_asked:
            self._outbox.send({"type": "node.sync_requested", "node": self.name})
            self._sync_asked = True

"""One node's executor: it joins the cluster, keeps its lease, obeys the decisions, and leaves."""

import asyncio
import uuid
from contextlib import suppress
from enum import Enum, auto
from typing import Any, NoReturn

import structlog

from moorage_executor.backend import OwnMachine, Size
from moorage_executor.errors import ExecutorError, NodeTaken
from moorage_executor.following import Decisions
from moorage_executor.orders import Absent, Answer, Order, OrderReader, Reserved, Rival, Start, Stop
from moorage_executor.origin import read_origin
from moorage_executor.outage import Outage
from moorage_executor.outbox import Outbox
from moorage_executor.racing import until_first
from moorage_executor.reconciler import Reconciler
from moorage_log.interface import READ_RECORDS, Log
from moorage_metrics import executor as metrics
from moorage_schemas.decisions import Assignments, Reject
from moorage_schemas.events import NodeSet
from moorage_schemas.reasons import LEASE_RELEASED, LEAVING_TAINT, Reason

_BEATS_PER_LEASE = 3
_SYNC_AFTER_TASKS = 10_000  # bounds the record of ended tasks
_STORE_FAREWELL_SECONDS = 5.0
_HEAR_FAREWELL_SECONDS = 2.0
# A read costs the node and the broker far more than its records do. So after one that was all for others, some gather.
_BUSY_RECORDS = 5
_BYSTANDER_SECONDS = 0.03

logger = structlog.get_logger("moorage.executor")


class Phase(Enum):
    OUTSIDE = auto()  # not announced yet, or removed
    JOINING = auto()  # Until node.set is answered, decisions answer events of the node's past.
    SYNCING = auto()  # Until the assignments come, they will cover whatever is decided.
    SERVING = auto()
    LEAVING = auto()


class Executor:
    def __init__(self, log: Log, node: NodeSet, backend: OwnMachine) -> None:
        self._log = log
        self._node = node
        self._description = node.model_dump(exclude_unset=True)
        self._backend = backend
        self._outage = Outage()
        self._outbox = Outbox(log, self._outage)
        self._orders = OrderReader(node.node, node.executor)
        self._reconciler = Reconciler(backend, self._outbox)
        self._phase = Phase.OUTSIDE
        self._claimed = False
        self._decisions = Decisions(log, self._outage)
        self._parts: list[Assignments] = []
        self._sync_asked = False
        self._detached = asyncio.Event()
        self.ready = asyncio.Event()
        """Set once the node has had its first assignments."""
        metrics.SERVING.set_function(lambda: self._phase is Phase.SERVING)
        metrics.WAITING_FOR_LOG.set_function(lambda: self._outage.is_on)
        metrics.TASKS.set_function(lambda: self._reconciler.alive)

    async def claim(self, wait: bool = False) -> bool:
        """Become the node's only executor, or raise. False while the log is blank: there is nothing to claim yet."""
        if not self._claimed and (origin := await read_origin(self._log, wait)):
            self._reconciler.open(origin)
            self._claimed = True
        return self._claimed

    def detach(self) -> None:
        """Make `run` return, and leave the node and its tasks to the next executor."""
        self._detached.set()

    async def run(self, stop: asyncio.Event, hurry: asyncio.Event) -> None:
        """Serve until `stop`, and then stop the tasks: with their grace, or at once after `hurry`.

        An error leaves them running, as `detach` does: they are not to blame for it.
        """
        try:
            await until_first(self._live(stop, hurry), self._detached.wait())
        finally:
            if self._reconciler.alive:
                logger.info("tasks run on, for the next executor", tasks=self._reconciler.alive)
            self._backend.close()
            await self._decisions.close()

    async def _live(self, stop: asyncio.Event, hurry: asyncio.Event) -> None:
        if self._backend.has_served(self._log.cluster):
            await until_first(self._outage.outlast(self.claim), stop.wait())
            if stop.is_set():
                return
        else:
            await self.claim()  # An address that has never answered is likely to be wrong.
        storing = asyncio.create_task(self._outbox.run())
        beating = asyncio.create_task(self._beat())
        try:
            try:
                await until_first(self._serve(), stop.wait(), _outcome_of(storing))
            except Exception:
                if not self._reconciler.alive:
                    await self._leave(storing, beating)
                raise
            await self._vacate(hurry)
            await self._leave(storing, beating)
        finally:
            for task in storing, beating:
                task.cancel()
            await asyncio.gather(storing, beating, return_exceptions=True)

    async def _serve(self) -> NoReturn:
        if not self._claimed:
            # The journal of a blank log begins with its first event.
            self._announce()
            try:
                await self._outage.outlast(lambda: self.claim(wait=True))
            except NodeTaken:
                self._phase = Phase.OUTSIDE  # Leaving would remove the other executor's node.
                raise
        await self._decisions.skip_to_the_end()
        self._join()
        await self._follow()

    async def _follow(self) -> NoReturn:
        while True:
            records, is_concerned = await self._decisions.read(), False
            for record in records:
                for order in self._orders.read(record.value):
                    is_concerned = True
                    await self._obey(order)
            if not is_concerned and _BUSY_RECORDS <= len(records) < READ_RECORDS // 2:
                await asyncio.sleep(_BYSTANDER_SECONDS)
            await self._reconciler.launch_due()
            if self._reconciler.remembered >= _SYNC_AFTER_TASKS and self._phase is Phase.SERVING:
                self._ask_for_assignments()

    async def _obey(self, order: Order) -> None:
        match self._phase, order:
            case Phase.JOINING, Answer(refusal=None):
                # From here on the scheduler keeps the marks, with those that an operator makes.
                self._description.pop("bad_devices", None)
                self._phase = Phase.SYNCING
            case Phase.JOINING, Answer(Reject() as refusal):
                await self._give_up(refusal)
            case Phase.LEAVING, Answer():
                raise _Left
            case Phase.SYNCING | Phase.SERVING, Assignments() as part:
                await self._take(part)
            case Phase.SYNCING | Phase.SERVING, Absent(lease_expired):
                await self._handle_absence(lease_expired)
            case Phase.SYNCING | Phase.SERVING, Rival():
                self._join()  # The answer tells whose the node is, and until then nothing is obeyed.
            case Phase.SERVING, Start(tasks):
                self._reconciler.start(tasks)
            case Phase.SERVING, Stop(tasks, grace, why):
                logger.info("told to stop tasks", tasks=len(tasks), grace=grace, **why)
                self._reconciler.stop(tasks, grace)
            case Phase.SERVING, Size() as size:
                self._reconciler.resize(size)
            case Phase.SYNCING | Phase.SERVING, Reserved() as room:
                logger.info("room reserved", **room._asdict())

    async def _take(self, part: Assignments) -> None:
        self._parts.append(part)
        if part.more:
            return
        parts, self._parts, self._sync_asked = self._parts, [], False
        await self._reconciler.assign(
            [task for part in parts for task in part.tasks], [task for part in parts for task in part.stopping]
        )
        if self._phase is Phase.SYNCING:
            logger.info("node joined", node=self._node.node, resources=self._node.resources, address=self._node.address)
            self._phase = Phase.SERVING
            self._outage.outlasts_denials = True
            self.ready.set()

    async def _give_up(self, refusal: Reject) -> NoReturn:
        self._phase = Phase.OUTSIDE
        if refusal.reason != Reason.NODE_TAKEN:
            raise ExecutorError(f"the scheduler rejected the node {self._node.node}: {refusal.message}")
        # If it has lost the node, its jobs run elsewhere. If it never had it, a copied ledger may list the other's.
        if self.ready.is_set():
            await self._reconciler.vacate()
        raise NodeTaken(
            f"the node {refusal.message}\nStop that one, or give this one another --node. "
            f"If that one is gone, wait for its lease to lapse, or run `moorage node remove {self._node.node}`."
        )

    async def _handle_absence(self, lease_expired: bool) -> None:
        self._phase = Phase.OUTSIDE
        if lease_expired:
            metrics.LAPSES.inc()
            logger.warning("the node's lease has lapsed; stopping its tasks, to join again", node=self._node.node)
        else:
            logger.warning("the node was removed; restart the executor to bring it back", node=self._node.node)
        await self._reconciler.vacate()
        if lease_expired:
            self._join()

    def _announce(self) -> None:
        self._send_and_expect_answer({"type": "node.set"} | self._description, self._orders.new_join_id())
        self._phase = Phase.JOINING

    def _join(self) -> None:
        self._announce()
        self._parts, self._sync_asked = [], False
        self._ask_for_assignments()

    def _ask_for_assignments(self) -> None:
        if not self._sync_asked:
            self._outbox.send({"type": "node.sync_requested", "node": self._node.node})
            self._sync_asked = True

    def _send_and_expect_answer(self, event: dict[str, Any], id: str) -> None:
        self._orders.expect_answer(id)
        self._outbox.send(event | {"id": id, "by": self._node.by})

    async def _beat(self) -> None:
        said = False
        while self._node.lease:
            await asyncio.sleep(self._node.lease / _BEATS_PER_LEASE)
            if self._phase is not Phase.OUTSIDE:
                self._outbox.send_once({"type": "node.heartbeat", "node": self._node.node})
            if self._phase is Phase.JOINING and not self.ready.is_set() and not said:
                logger.warning("no scheduler has answered yet; waiting for one", log=self._log.address)
                said = True

    async def _vacate(self, hurry: asyncio.Event) -> None:
        if self._reconciler.alive:
            logger.info("stopping tasks; a second signal kills them at once", tasks=self._reconciler.alive)
            if self._phase is Phase.SERVING:
                # Nothing may be admitted here during their grace. Unlike a cordon, a taint goes with the next start.
                self._outbox.send({"type": "node.set"} | self._description | {"taints": [LEAVING_TAINT]})
            await until_first(self._reconciler.vacate(), hurry.wait())
            await self._reconciler.vacate(grace=0)

    async def _leave(self, storing: asyncio.Task[NoReturn], beating: asyncio.Task[None]) -> None:
        beating.cancel()
        if self._phase is Phase.OUTSIDE or storing.done() or self._reconciler.has_inherited:
            return
        was_heard = self._phase is not Phase.JOINING
        self._phase = Phase.LEAVING
        removal = {"type": "node.removed", "node": self._node.node, "reason": LEASE_RELEASED}
        self._send_and_expect_answer(removal | {"executor": self._node.executor}, str(uuid.uuid4()))
        await until_first(self._outbox.emptied(), asyncio.wait([storing], timeout=_STORE_FAREWELL_SECONDS))
        if not self._outbox.is_empty:
            logger.warning("could not store the node's removal; its lease will lapse instead", node=self._node.node)
            return
        if was_heard:
            # A scheduler that is stopped together with us then still records that the jobs wait again.
            with suppress(TimeoutError, _Left):
                await asyncio.wait_for(self._follow(), _HEAR_FAREWELL_SECONDS)
        logger.info("node left", node=self._node.node)


class _Left(Exception):
    """The scheduler has answered the node's removal."""


async def _outcome_of(task: asyncio.Task[NoReturn]) -> None:
    """Raise what the task raises. Cancelling this leaves the task running."""
    await asyncio.wait([task])
    task.result()

"""What the decisions ask of one node."""

import uuid
from typing import Any, NamedTuple

import orjson

from moorage_executor.backend import Size
from moorage_schemas.decisions import Assignment, Assignments, Reject
from moorage_schemas.reasons import Reason

_DEFAULT_GRACE = 30


class Start(NamedTuple):
    tasks: list[Assignment]


class Stop(NamedTuple):
    tasks: list[int]
    grace: float
    why: dict[str, str]  # for the log


class Reserved(NamedTuple):
    """Room on the node is held for a waiting job. There is nothing to do but to say so."""

    job: str
    resources: dict[str, float]
    start_by: float | None
    reason: str


class Absent(NamedTuple):
    """The scheduler refused an event of the node, because it has no such node."""

    lease_expired: bool


class Answer(NamedTuple):
    refusal: Reject | None


class Rival(NamedTuple):
    """Another executor seems to have joined as the node, so what is decided from here on may be for that one."""


Order = Start | Stop | Size | Reserved | Assignments | Absent | Answer | Rival


class OrderReader:
    def __init__(self, node: str, identity: str | None) -> None:
        self._node = node
        self._quoted_node = orjson.dumps(node)
        self._awaited = b""
        self._any_join = f"join/{node}/"
        self._own_join = f"{self._any_join}{identity}/"
        self._quoted_join = f'"{self._any_join}'.encode()

    def new_join_id(self) -> str:
        """An `accept` shows only its event's id, so the id tells the node's other executors who has joined."""
        return f"{self._own_join}{uuid.uuid4().hex}"

    def expect_answer(self, event_id: str) -> None:
        self._awaited = orjson.dumps(event_id)

    def read(self, record: bytes) -> list[Order]:
        # Nearly all decisions are for other nodes, and looking for a name costs far less than parsing.
        if self._awaited and self._awaited in record:
            decision = orjson.loads(record)
            if orjson.dumps(decision.get("id")) == self._awaited:
                self._awaited = b""
                return [Answer(Reject.model_validate(decision) if decision["type"] == "reject" else None)]
        if self._quoted_join in record and (decision := orjson.loads(record))["type"] == "accept":
            id = decision["id"]
            return [Rival()] if id.startswith(self._any_join) and not id.startswith(self._own_join) else []
        # A resize names only the nodes where tasks start or stop, but the job's other tasks must hear of it too.
        return self.orders_in(orjson.loads(record)) if self._quoted_node in record or b'"resize"' in record else []

    def orders_in(self, decision: dict[str, Any]) -> list[Order]:
        if decision.get("node") == self._node:
            if decision["type"] == "assignments":
                return [Assignments.model_validate(decision)]
            if decision["type"] == "reject" and decision["reason"] in (Reason.LEASE_EXPIRED, Reason.UNKNOWN_NODE):
                return [Absent(decision["reason"] == Reason.LEASE_EXPIRED)]
        if decision["type"] == "reserve" and (room := decision["nodes"].get(self._node)) is not None:
            return [Reserved(decision["job"], room, decision.get("start_by"), decision["reason"])]
        orders: list[Order] = []
        if decision["type"] == "resize":  # First, so that a task finds the new size when it is signalled.
            orders.append(Size(decision["job"], decision["uid"], decision["counts"]))
        # By the contract, `start` and `stop` mean the same in every type of decision.
        if stops := [task["id"] for task in decision.get("stop") or () if task["node"] == self._node]:
            why = {name: decision[name] for name in ("job", "type", "reason", "for") if decision.get(name)}
            orders.append(Stop(stops, decision.get("grace", _DEFAULT_GRACE), why))
        if starts := [task for task in decision.get("start") or () if task["node"] == self._node]:
            shared = {name: decision[name] for name in ("job", "uid", "attempt", "counts", "leader", "port")}
            shared["grace"] = decision.get("grace", _DEFAULT_GRACE)
            groups = decision["groups"]
            orders.append(Start([Assignment.model_validate(shared | groups[task["group"]] | task) for task in starts]))
        return orders

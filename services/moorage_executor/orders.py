"""What the decisions ask of one node."""

from typing import Any, NamedTuple

import orjson

from moorage_schemas.decisions import Assignment, Assignments, Reject
from moorage_schemas.reasons import Reason

_DEFAULT_GRACE = 30


class Start(NamedTuple):
    tasks: list[Assignment]


class Stop(NamedTuple):
    tasks: list[int]
    grace: float


class Absent(NamedTuple):
    """The scheduler refused an event of the node, because it has no such node."""

    lease_expired: bool


class Answer(NamedTuple):
    refusal: str | None


Order = Start | Stop | Assignments | Absent | Answer


class OrderReader:
    def __init__(self, node: str) -> None:
        self._node = node
        self._quoted_node = orjson.dumps(node)
        self._awaited = b""

    def expect_answer(self, event_id: str) -> None:
        self._awaited = orjson.dumps(event_id)

    def read(self, record: bytes) -> list[Order]:
        # Nearly all decisions are for other nodes, and looking for a name costs far less than parsing.
        if self._awaited and self._awaited in record:
            decision = orjson.loads(record)
            if orjson.dumps(decision.get("id")) == self._awaited:
                self._awaited = b""
                return [Answer(Reject.model_validate(decision).message if decision["type"] == "reject" else None)]
        return self._orders_in(orjson.loads(record)) if self._quoted_node in record else []

    def _orders_in(self, decision: dict[str, Any]) -> list[Order]:
        if decision.get("node") == self._node:
            if decision["type"] == "assignments":
                return [Assignments.model_validate(decision)]
            if decision["type"] == "reject" and decision["reason"] in (Reason.LEASE_EXPIRED, Reason.UNKNOWN_NODE):
                return [Absent(decision["reason"] == Reason.LEASE_EXPIRED)]
        # By the contract, `start` and `stop` mean the same in every type of decision.
        orders: list[Order] = []
        if stops := [task["id"] for task in decision.get("stop") or () if task["node"] == self._node]:
            orders.append(Stop(stops, decision.get("grace", _DEFAULT_GRACE)))
        if starts := [task for task in decision.get("start") or () if task["node"] == self._node]:
            shared = {name: decision[name] for name in ("job", "uid", "attempt", "counts", "leader", "port")}
            shared["grace"] = decision.get("grace", _DEFAULT_GRACE)
            groups = decision["groups"]
            orders.append(Start([Assignment.model_validate(shared | groups[task["group"]] | task) for task in starts]))
        return orders

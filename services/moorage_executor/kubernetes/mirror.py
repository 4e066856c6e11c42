"""Keeps the scheduler's nodes as Kubernetes has them. Only a change is sent."""

import asyncio
from collections import Counter
from collections.abc import Callable, Mapping

import structlog

from moorage_executor.kubernetes.api import Json
from moorage_executor.kubernetes.member import Member
from moorage_executor.kubernetes.nodes import CORDONED, NOT_READY, PODS, description_of, why_cordoned
from moorage_executor.kubernetes.options import EXECUTOR, Options
from moorage_executor.kubernetes.phases import is_finished
from moorage_executor.outbox import Outbox
from moorage_schemas.pods import requests_of

logger = structlog.get_logger("moorage.executor")


class Mirror:
    def __init__(
        self, options: Options, outbox: Outbox, member_of: Callable[[str], Member], known: Mapping[str, str | None]
    ) -> None:
        """`known` has the nodes that an earlier executor left, each with the reason of its cordon."""
        self.nodes: dict[str, Json] = {}
        self._options, self._outbox, self._member_of = options, outbox, member_of
        # An operator's own cordon is not ours to lift.
        self._cordons = {name: why if why in (CORDONED, NOT_READY) else None for name, why in known.items()}
        self._sent: dict[str, Json] = {}
        self._used: dict[str, Counter[str]] = {}  # by the pods that are not tasks
        self._others: dict[str, tuple[str, dict[str, int]]] = {}  # by uid
        self._changed: dict[str, None] = {}
        for name in known:
            self._note(name)

    def see_node(self, old: Json | None, new: Json | None) -> None:
        name = (new or old or {})["metadata"]["name"]
        if new:
            self.nodes[name] = new
        else:
            self.nodes.pop(name, None)
        self._note(name)

    def see_other_pod(self, uid: str, pod: Json | None) -> None:
        is_there = pod and pod["spec"].get("nodeName") and not is_finished(pod)
        new = (pod["spec"]["nodeName"], requests_in(pod) | {PODS: 1000}) if pod and is_there else None
        if (old := self._others.get(uid)) == new:
            return
        if old:
            self._used[old[0]] -= Counter(self._others.pop(uid)[1])
            self._note(old[0])
        if new:
            self._others[uid] = new
            self._used.setdefault(new[0], Counter()).update(new[1])
            self._note(new[0])

    def _note(self, name: str) -> None:
        if not self._changed:
            asyncio.get_running_loop().call_soon(self._send_changes)
        self._changed[name] = None

    def _send_changes(self) -> None:
        changed, self._changed = self._changed, {}
        for name in changed:
            if not self._used.get(name):
                self._used.pop(name, None)
            if name in self.nodes:
                self._describe(name, self.nodes[name])
            elif name in self._cordons:
                self._remove(name)

    def _describe(self, name: str, node: Json) -> None:
        try:
            description = description_of(node, self._used.get(name, {}), self._options)
        except ValueError as error:
            logger.warning("cannot mirror a node", node=name, cause=str(error))
            return
        if description != self._sent.get(name):
            self._sent[name] = description
            if (member := self._member_of(name)).phase == "outside":
                member.join(description)
            else:
                self._outbox.send(description)
        old, new = self._cordons.setdefault(name, None), why_cordoned(node)
        if old != new:
            self._cordons[name] = new
            event = {"type": "node.cordoned", "reason": new} if new else {"type": "node.uncordoned"}
            self._outbox.send(event | {"node": name, "by": EXECUTOR})

    def _remove(self, name: str) -> None:
        del self._cordons[name]
        self._sent.pop(name, None)
        self._outbox.send(
            {"type": "node.removed", "node": name, "reason": "deleted in Kubernetes", "executor": EXECUTOR}
        )
        self._member_of(name).leave()


def requests_in(pod: Json) -> dict[str, int]:
    try:
        return requests_of(pod["spec"])
    except ValueError:  # more than any node has, so its kubelet refuses it
        return {}

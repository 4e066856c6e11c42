"""This machine as a node: what was found on it, with the operator's word laid over that."""

import os
import socket
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from moorage_executor.errors import BadNode
from moorage_executor.process import machine
from moorage_executor.process.backend import ProcessBackend
from moorage_executor.process.folder import state_dir_or_default
from moorage_executor.service import Executor
from moorage_log.interface import Log
from moorage_schemas import limits
from moorage_schemas.events import NodeSet
from moorage_schemas.fields import check_name
from moorage_schemas.parsing import InvalidEvent, validate_event
from moorage_schemas.values import Number


@dataclass(frozen=True)
class NodeOptions:
    name: str | None = None
    resources: Mapping[str, Number] = field(default_factory=dict)
    labels: Mapping[str, str] = field(default_factory=dict)
    taints: Sequence[str] = ()
    address: str | None = None
    state_dir: Path | None = None
    lease: float = 30


def process_executor(log: Log, options: NodeOptions) -> Executor:
    state_dir = state_dir_or_default(options.state_dir).resolve()
    node = _validated(
        {
            "node": machine.node_name() if options.name is None else options.name,
            "resources": {"cpu": machine.find_cpus(), "memory": machine.find_memory(), **options.resources},
            "labels": dict(options.labels),
            "taints": list(options.taints),
            "address": options.address or machine.reachable_address(log.address),
            "lease": options.lease,
            "by": _signature(state_dir),
        }
    )
    declared = node.resources.get("gpu")
    gpus = machine.find_gpus(None if declared is None else int(declared))
    resources = {name: amount for name, amount in (node.resources | {"gpu": len(gpus)}).items() if amount}
    # A task that submits jobs reaches its own cluster, however the executor was told of it.
    environment = {**os.environ, "MOORAGE_LOG": log.address, "MOORAGE_CLUSTER": log.cluster}
    backend = ProcessBackend(node.node, state_dir, gpus, environment)
    return Executor(log, node.model_copy(update={"resources": resources}), backend)


def _validated(fields: dict[str, object]) -> NodeSet:
    try:
        node = validate_event({"type": "node.set", **fields})
    except InvalidEvent as error:
        raise BadNode(f"the options do not describe a node: {error.message}") from None
    assert isinstance(node, NodeSet)
    return node


def _signature(state_dir: Path) -> str:
    """HOST:FOLDER, which tells `moorage logs` where the node's output is."""
    host = socket.gethostname()[: limits.NODE_NAME_BYTES]
    try:
        return check_name(f"{host}:{state_dir}")
    except ValueError:
        return machine.node_name()

"""This machine as a node: what was found on it, with the operator's word laid over that."""

import os
import socket
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from moorage_executor.errors import BadNode
from moorage_executor.output.listening import listen
from moorage_executor.process import machine
from moorage_executor.process.account import Account, account_for
from moorage_executor.process.backend import ProcessBackend
from moorage_executor.process.boundary import check_boundary
from moorage_executor.process.credentials import credential_files, without_credentials
from moorage_executor.process.folder import cannot_keep_state, create_state_dir, state_dir_or_default
from moorage_executor.process.identity import identity_in
from moorage_executor.process.invocation import Provisions
from moorage_executor.process.secrets import Secrets
from moorage_executor.service import Executor
from moorage_log.interface import Log
from moorage_schemas import limits
from moorage_schemas.events import NodeSet
from moorage_schemas.fields import check_name
from moorage_schemas.parsing import InvalidEvent, validate_event
from moorage_schemas.values import Number

_FLAVOR_OF_THE_GPUS = "auto"


@dataclass(frozen=True)
class NodeOptions:
    name: str | None = None
    resources: Mapping[str, Number] = field(default_factory=dict)
    labels: Mapping[str, str] = field(default_factory=dict)
    taints: Sequence[str] = ()
    address: str | None = None
    state_dir: Path | None = None
    lease: float = 30
    user: str | None = None
    allow_root: bool = False
    secrets_dir: Path | None = None
    serve_output: str | None = None  # [HOST:]PORT
    flavor: str | None = None
    bad_devices: Sequence[int] | None = None  # None: as the scheduler has them


def process_executor(log: Log, options: NodeOptions) -> Executor:
    account = account_for(options.user, options.allow_root, log.address)
    state_dir = state_dir_or_default(options.state_dir, account is not None).resolve()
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
    node = _validated(node.model_dump(exclude_unset=True) | _hardware(options, gpus))
    credentials = credential_files(os.environ)
    provisions = Provisions(_environment(log, account), gpus, _secrets(options.secrets_dir, credentials))
    try:
        create_state_dir(state_dir, account.gid if account else None)
        if account:
            check_boundary(account, state_dir, credentials)
        identity = identity_in(state_dir)
    except OSError as error:
        raise cannot_keep_state(state_dir, error) from None
    node, server = node.model_copy(update={"resources": resources, "executor": identity}), None
    if options.serve_output is not None:
        server, url = listen(options.serve_output, node.node, str(node.address))
        node = node.model_copy(update={"output": url})
    return Executor(log, node, ProcessBackend(node.node, state_dir, provisions, account, server))


def _hardware(options: NodeOptions, gpus: Sequence[str]) -> dict[str, object]:
    bad = None if options.bad_devices is None else list(options.bad_devices)
    if unknown := [device for device in bad or () if device >= len(gpus)]:
        present = f"its GPUs are numbered 0 to {len(gpus) - 1}" if gpus else "it has none"
        raise BadNode(f"--bad-devices: the node has no GPU {unknown[0]}; {present}")
    flavor = machine.find_flavor(gpus) if options.flavor == _FLAVOR_OF_THE_GPUS else options.flavor
    return {name: value for name, value in (("flavor", flavor), ("bad_devices", bad)) if value is not None}


def _environment(log: Log, account: Account | None) -> dict[str, str]:
    # A task that submits jobs reaches its own cluster, however the executor was told of it.
    cluster = {"MOORAGE_LOG": log.address, "MOORAGE_CLUSTER": log.cluster}
    return without_credentials(os.environ) | cluster | (account.variables if account else {})


def _secrets(folder: Path | None, credentials: Mapping[str, Path]) -> Secrets:
    if folder is not None and not folder.is_dir():
        raise BadNode(f"--secrets-dir: {folder} is not a folder")
    return Secrets(folder, list(credentials.values()))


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

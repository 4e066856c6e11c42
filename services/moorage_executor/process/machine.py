"""What this machine has to offer, and how other nodes reach it."""

import os
import re
import shutil
import socket
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import structlog

from moorage_executor.errors import BadNode
from moorage_schemas import limits
from moorage_schemas.values import Number, written

_NVIDIA_SMI_SECONDS = 30  # It initializes every idle GPU first.
_GPU_NAME = re.compile(r"[0-9]+|(GPU|MIG)-\S+")

logger = structlog.get_logger("moorage.executor")


def node_name() -> str:
    return re.sub(r"[^A-Za-z0-9._:-]", "-", socket.gethostname()).lstrip(".:-")[: limits.NODE_NAME_BYTES] or "node"


def reachable_address(log_address: str) -> str:
    """Ours on the way to the brokers. A host's name often leads to loopback, or is known to itself alone."""
    if not log_address.startswith("kafka://"):
        return "127.0.0.1"  # Only this machine can use an embedded log.
    for broker in log_address.removeprefix("kafka://").split(","):
        with suppress(OSError):
            place = urlsplit(f"//{broker}")
            routes = socket.getaddrinfo(place.hostname, place.port, type=socket.SOCK_DGRAM)
            family, kind, _, _, target = min(routes, key=lambda route: route[0] != socket.AF_INET)
            with socket.socket(family, kind) as probe:
                probe.connect(target)  # For UDP this only chooses the route, and sends nothing.
                return str(probe.getsockname()[0])
    return socket.gethostname()


def find_cpus(root: Path = Path("/")) -> Number:
    cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    thousandths = cpus * 1000
    for folder in _control_groups(root, "cpu"):
        match _words(folder / "cpu.max") or _words(folder / "cpu.cfs_quota_us") + _words(folder / "cpu.cfs_period_us"):
            case [quota, period] if quota.isdigit():
                thousandths = min(thousandths, int(quota) * 1000 // int(period))
    return written(thousandths)


def find_memory(root: Path = Path("/")) -> int:
    memory = psutil.virtual_memory().total
    for folder in _control_groups(root, "memory"):
        match _words(folder / "memory.max") or _words(folder / "memory.limit_in_bytes"):
            case [limit] if limit.isdigit():
                memory = min(memory, int(limit))
    return memory


def find_gpus(declared: int | None, environment: Mapping[str, str] = os.environ) -> list[str]:
    """What CUDA calls each of the node's devices, in the order of the scheduler's indexes."""
    visible = environment.get("CUDA_VISIBLE_DEVICES")
    names = None if visible is None else _visible_gpus(visible)
    if declared is None:
        present = _count_gpus(environment.get("PATH"))
        if names is None:
            return [str(index) for index in range(present)]
        return [name for name in names if present and not (name.isdigit() and int(name) >= present)]
    if names is None:
        return [str(index) for index in range(declared)]
    if declared > len(names):
        raise BadNode(
            f'--resources declares gpu={declared}, but CUDA_VISIBLE_DEVICES="{visible}" allows {len(names)}; '
            "declare fewer, or unset the variable"
        )
    return names[:declared]


def _visible_gpus(visible: str) -> list[str]:
    names = []
    for name in map(str.strip, visible.split(",")):
        if not _GPU_NAME.fullmatch(name):
            break  # CUDA too stops at the first entry that names no device, which is how -1 hides them all.
        if name not in names:
            names.append(name)
    return names


def _count_gpus(path: str | None) -> int:
    if (program := shutil.which("nvidia-smi", path=path)) is None:
        return 0
    command = [program, "--query-gpu=index", "--format=csv,noheader"]
    try:
        answer = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=_NVIDIA_SMI_SECONDS)
    except (OSError, subprocess.TimeoutExpired) as error:
        cause = str(error)
    else:
        if answer.returncode == 0:
            return sum(line.strip().isdigit() for line in answer.stdout.splitlines())
        cause = (answer.stdout + answer.stderr).strip()[:300]
    logger.warning("nvidia-smi failed, so the node offers no GPUs; --resources gpu=N declares them", cause=cause)
    return 0


def _control_groups(root: Path, controller: str) -> Iterator[Path]:
    """This process's control group and those above it, of either version: each may set a limit."""
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, name = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                group = Path(name.lstrip("/"))
                for folder in group, *group.parents:
                    yield root / "sys/fs/cgroup" / controllers / folder


def _words(path: Path) -> list[str]:
    try:
        return path.read_text().split()
    except OSError:
        return []

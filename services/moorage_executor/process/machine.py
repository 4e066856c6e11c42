"""What this machine has to offer, and how other nodes reach it."""

import os
import re
import shutil
import socket
import subprocess
from collections.abc import Iterator, Mapping, Sequence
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
_BRAND = re.compile(r"^((nvidia|tesla|geforce|quadro) )+")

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


def find_flavor(gpus: Sequence[str], environment: Mapping[str, str] = os.environ) -> str | None:
    """The model of these GPUs, like a100-sxm4-80gb. None without any."""
    if not gpus:
        return None
    advice = "give the flavor by name, like --flavor a100"
    try:
        rows = [line.split(",", 2) for line in _ask_nvidia_smi("index,uuid,name", environment.get("PATH"))]
    except _NoAnswer as error:
        raise BadNode(f"--flavor auto: nvidia-smi failed: {error}; {advice}") from None
    listed = [[cell.strip() for cell in row] for row in rows if len(row) == 3]
    flavors = set()
    for gpu in gpus:
        # CUDA takes the beginning of a UUID too.
        models = [model for index, uuid, model in listed if gpu == index or uuid.startswith(gpu)]
        if not models:
            raise BadNode(f"--flavor auto: nvidia-smi names no model for the GPU {gpu}; {advice}")
        flavors.add(re.sub(r"[^a-z0-9]+", "-", _BRAND.sub("", models[0].lower())).strip("-"))
    if len(flavors) > 1:
        raise BadNode(
            f"--flavor auto: the GPUs are of several models ({', '.join(sorted(flavors))}); {advice}, "
            "or run an executor for each model, with its own --node and CUDA_VISIBLE_DEVICES"
        )
    return flavors.pop()


def _visible_gpus(visible: str) -> list[str]:
    names = []
    for name in map(str.strip, visible.split(",")):
        if not _GPU_NAME.fullmatch(name):
            break  # CUDA too stops at the first entry that names no device, which is how -1 hides them all.
        if name not in names:
            names.append(name)
    return names


def _count_gpus(path: str | None) -> int:
    if shutil.which("nvidia-smi", path=path) is None:
        return 0
    try:
        return sum(line.strip().isdigit() for line in _ask_nvidia_smi("index", path))
    except _NoAnswer as error:
        message = "nvidia-smi failed, so the node offers no GPUs; --resources gpu=N declares them"
        logger.warning(message, cause=str(error))
        return 0


class _NoAnswer(Exception):
    pass


def _ask_nvidia_smi(fields: str, path: str | None) -> list[str]:
    """A line for each GPU."""
    if (program := shutil.which("nvidia-smi", path=path)) is None:
        raise _NoAnswer("it is not in PATH")
    command = [program, f"--query-gpu={fields}", "--format=csv,noheader"]
    try:
        answer = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=_NVIDIA_SMI_SECONDS)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise _NoAnswer(str(error)) from None
    if answer.returncode:
        raise _NoAnswer((answer.stdout + answer.stderr).strip()[:300])
    return answer.stdout.splitlines()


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

"""How fast the executor makes pods, against a bare client that makes the same pods on the same API server.

usage: python -m tools.bench.kubernetes [--nodes 1000] [--pods 5000]

The executor's time runs from the first submission until the last pod exists, so it includes the scheduler's. The bare
client has as many connections, and runs before and after it, with no executor watching.
"""

import argparse
import asyncio
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from moorage import Client
from moorage_executor.backend import Launched
from moorage_executor.kubernetes.api import Json, connect
from moorage_executor.kubernetes.manifests import pod_of
from moorage_executor.kubernetes.phases import marks_of
from moorage_schemas.decisions import Assignment

from .control_plane import NAMESPACE, PODS, ControlPlane

_GANG = 5
_PATIENCE_SECONDS = 600


def bare_pods(number: int, nodes: int, prefix: str) -> Iterator[Json]:
    for id in range(number):
        shared: Json = {
            "job": "j",
            "uid": id,
            "attempt": 1,
            "counts": {"main": _GANG},
            "leader": "",
            "port": 1,
            "grace": 30,
        }
        own: Json = {"id": id, "group": "main", "rank": id % _GANG, "node": f"node-{id % nodes}"}
        task = Assignment(**shared, **own, resources={"cpu": 1}, run={"image": "none"})
        marks = marks_of(Launched(id, task.job, task.uid, task.grace), prefix.rjust(64, "0"))
        yield pod_of(task, NAMESPACE, prefix, marks, task.counts, {})


async def bare_seconds(plane: ControlPlane, path: str, objects: list[Json]) -> float:
    async with connect(plane.admin_config if path != PODS else plane.executor_config) as api:
        began = time.monotonic()
        await asyncio.gather(*(api.raw("POST", path, one) for one in objects))
        return time.monotonic() - began


@contextmanager
def running(folder: Path, *arguments: object) -> Iterator[None]:
    with (folder / f"{arguments[0]}.log").open("wb") as log:
        command = [sys.executable, "-m", "moorage", *map(str, arguments), "--log", str(folder / "log.sqlite")]
        process = subprocess.Popen(command, stderr=log)
    try:
        yield
    finally:
        process.terminate()
        process.wait()


def wait_for(condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise SystemExit("the executor did not finish")
        time.sleep(0.25)


def pods_in(plane: ControlPlane) -> int:
    page = plane.call("GET", f"{PODS}?limit=1")
    return len(page["items"]) + int(page["metadata"].get("remainingItemCount", 0))


def executor_seconds(plane: ControlPlane, nodes: int, pods: int) -> float:
    folder, before = plane.folder, pods_in(plane)
    executor = "executor", "kubernetes", "--kubeconfig", plane.executor_config, "--namespace", NAMESPACE
    job = {"type": "job.submitted", "count": _GANG, "resources": {"cpu": 1}, "run": {"image": "none"}}
    with running(folder, "scheduler"), running(folder, *executor), Client(str(folder / "log.sqlite")) as client:
        wait_for(lambda: sum(decision.type == "assignments" for decision in client.decisions()) >= nodes)
        began = time.monotonic()
        client.post(job | {"job": f"j{n}"} for n in range(pods // _GANG))
        wait_for(lambda: pods_in(plane) == before + pods)
        return time.monotonic() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--nodes", type=int, default=1000)
    parser.add_argument("--pods", type=int, default=5000)
    arguments = parser.parse_args()
    nodes, pods = arguments.nodes, arguments.pods // _GANG * _GANG
    with tempfile.TemporaryDirectory(prefix="moorage-pods-") as folder, ControlPlane(Path(folder)) as plane:
        status = {"allocatable": {"cpu": 3 * -(-pods // nodes)}}
        listed = [{"metadata": {"name": f"node-{number}"}, "status": status} for number in range(nodes)]
        asyncio.run(bare_seconds(plane, "/api/v1/nodes", listed))
        before = asyncio.run(bare_seconds(plane, PODS, list(bare_pods(pods, nodes, "before"))))
        ours = executor_seconds(plane, nodes, pods)
        after = asyncio.run(bare_seconds(plane, PODS, list(bare_pods(pods, nodes, "after"))))
    print(f"bare client: {pods / before:.0f} and {pods / after:.0f} pods a second")
    print(f"executor: {pods / ours:.0f} pods a second, {(before + after) / 2 / ours:.0%} of their mean")


if __name__ == "__main__":
    main()

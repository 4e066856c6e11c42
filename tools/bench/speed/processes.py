"""Real processes: jobs of one CPU on one node, under Moorage, Slurm and HyperQueue.

The peers listen on every interface, so each runs in a network namespace that has only loopback, as
`python -m tools.bench.speed.processes PEER FOLDER SCALE`.
"""

import asyncio
import getpass
import importlib.util
import json
import os
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from moorage import Client

from .driving import expect, job
from .sites import ROOT, SCHEDULER, Site

_CPUS = 64
_SLURM_CONF = """\
ClusterName=bench
SlurmctldHost={host}(127.0.0.1)
SlurmUser={user}
SlurmdUser={user}
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/pgid
TaskPlugin=task/none
MpiDefault=none
StateSaveLocation={folder}
SlurmdSpoolDir={folder}
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
SchedulerType=sched/builtin
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
NodeName={host} NodeAddr=127.0.0.1 CPUs={cpus}
PartitionName=all Nodes=ALL Default=YES
"""


class Speed(NamedTuple):
    jobs_a_second: float  # of /bin/true, from the first submission until the last has finished
    milliseconds: float  # from a submission to its process's start, when idle: the median


async def of_moorage(site: Site, scale: float) -> Speed:
    executing = "moorage", "executor", "process", "--node", "n", "--resources", f"cpu={_CPUS}"
    jobs, finished = round(3000 * scale), list[str]()
    async with site, site.running(*SCHEDULER), site.running(*executing, says="node joined"):
        began = time.monotonic()
        await site.append(job(f"j{n}", "default", {"cpu": 1}, run={"command": ["/bin/true"]}) for n in range(jobs))
        while len(finished) < jobs:
            finished += [json.loads(one)["outcome"] for one in await site.decisions() if b'"type":"finish"' in one]
        rate = jobs / (time.monotonic() - began)
        expect(set(finished), {"succeeded"}, "outcomes")
        with Client(site.log.address, site.cluster) as client:
            delay = await asyncio.to_thread(_to_start, site.folder, scale, lambda it: client.wait(client.submit(it)))
    return Speed(rate, delay)


def of_a_peer(name: str, folder: Path, scale: float) -> Speed | None:
    """None if it is not installed."""
    is_there = shutil.which("slurmctld") if name == "Slurm" else importlib.util.find_spec("hyperqueue")
    if not (is_there and shutil.which("unshare") and shutil.which("ip")):
        return None
    # With no address but 127.0.0.1, Slurm's look-ups find none.
    set_up = 'ip link set lo up && ip address add 127.0.0.2/8 dev lo && exec "$@"'
    alone = "unshare", "--net", *(["--map-root-user"] if os.geteuid() else []), "sh", "-c", set_up, "-"
    folder = Path(tempfile.mkdtemp(dir=folder))
    command = *alone, sys.executable, "-m", __name__, name, str(folder), str(scale)
    printed = subprocess.check_output(command, cwd=ROOT, env=os.environ | {"TQDM_DISABLE": "1"})
    return Speed(*json.loads(printed.splitlines()[-1]))


def _to_start(folder: Path, scale: float, run: Callable[[list[str]], object]) -> float:
    delays = []
    for _ in range(max(round(60 * scale), 2)):
        time.sleep(0.05)
        began = time.time_ns()
        delays.append((_time_of_start(folder, run) - began) / 1e6)
    return statistics.median(delays)


def _time_of_start(folder: Path, run: Callable[[list[str]], object]) -> int:
    """The process leaves it in a file."""
    mark, deadline = folder / "started", time.monotonic() + 600
    mark.write_text("")
    run(["/bin/sh", "-c", 'date +%s%N > "$0"', str(mark)])
    while not mark.read_text().endswith("\n") and time.monotonic() < deadline:
        time.sleep(0.02)
    return int(mark.read_text())


def _of_hyperqueue(folder: Path, scale: float) -> Speed:
    from hyperqueue import Job
    from hyperqueue.cluster import LocalCluster, WorkerConfig

    def job_of(command: list[str], tasks: int = 1) -> object:
        one = Job(default_workdir=str(folder))
        for _ in range(tasks):
            one.program(command, stdout=None, stderr=None)
        return one

    jobs = round(3000 * scale)
    with LocalCluster(str(folder), WorkerConfig(cores=_CPUS)) as cluster:
        client = cluster.client()
        delay = _to_start(folder, scale, lambda command: client.submit(job_of(command)))
        array, began = job_of(["/bin/true"], jobs), time.time_ns()
        submitted = [client.submit(array)]
        # Its client looks for ends only once a second, so the start of one more job marks the end.
        seconds = (_time_of_start(folder, lambda command: client.submit(job_of(command))) - began) / 1e9
        expect(client.wait_for_jobs(submitted), True, "success")
    return Speed(jobs / seconds, delay)


def _of_slurm(folder: Path, scale: float) -> Speed:
    """One array, so that no job pays for the start of an `sbatch`. The delay is that of `srun`, with its start."""
    host = socket.gethostname().partition(".")[0]
    (folder / "slurm.conf").write_text(_SLURM_CONF.format(host=host, user=getpass.getuser(), folder=folder, cpus=_CPUS))
    os.environ["SLURM_CONF"], jobs = str(folder / "slurm.conf"), round(1000 * scale)

    def run(*command: str) -> str:
        return subprocess.check_output(command, cwd=folder, text=True, timeout=600)

    with ExitStack() as daemons:
        for program in "slurmctld", "slurmd":
            daemon = subprocess.Popen([program, "-D", "-c"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            daemons.enter_context(daemon)
            daemons.callback(daemon.terminate)
        delay = _to_start(folder, scale, lambda command: run("srun", "--quiet", *command))
        began = time.monotonic()
        id = run("sbatch", "--parsable", f"--array=1-{jobs}", "--output=/dev/null", "--wrap=exec /bin/true").strip()
        while run("squeue", "--noheader"):
            time.sleep(0.2)
        rate = jobs / (time.monotonic() - began)
        expect(run("squeue", "--noheader", "--array", "--states=CD", f"--jobs={id}").count("\n"), jobs, "completed")
    return Speed(rate, delay)


if __name__ == "__main__":
    print(json.dumps((_of_slurm if sys.argv[1] == "Slurm" else _of_hyperqueue)(Path(sys.argv[2]), float(sys.argv[3]))))

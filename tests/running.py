"""Real `moorage` processes for tests, kept apart from the user's state and from each other."""

import asyncio
import json
import os
import signal
import sqlite3
import subprocess
import sys
import uuid
from contextlib import ExitStack, closing, suppress
from functools import cached_property
from pathlib import Path

import psutil
import pytest

from moorage import Client
from moorage_log.address import open_log
from moorage_log.interface import Outgoing
from moorage_schemas.topics import topic_of
from tests.waiting import wait_until

ROOT = Path(__file__).resolve().parent.parent
DEADLINE = 60


def isolated_environment(folder):
    """This process's environment, with a state folder of its own and nothing that would steer Moorage."""
    steering = "MOORAGE_", "CUDA_", "PYTHONUNBUFFERED"
    kept = {name: value for name, value in os.environ.items() if not name.startswith(steering)}
    return kept | {"XDG_STATE_HOME": str(folder / "state"), "HOME": str(folder / "home"), "MOORAGE_ALLOW_ROOT": "1"}


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def processes_under(folder):
    """All that live and were started, at any remove, with an `isolated_environment` in this folder."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if Path(process.environ().get("XDG_STATE_HOME", "/")).is_relative_to(folder) and is_alive(process.pid):
                found.append(process)
    return found


def kill_processes_under(folder):
    for process in processes_under(folder):
        with suppress(psutil.Error):
            process.kill()


def read_when_written(path):
    """The file's lines, once it ends with one."""
    wait_until(lambda: path.exists() and path.read_text().endswith("\n"), f"a line in {path.name}", DEADLINE)
    return path.read_text().splitlines()


class Background:
    """A command that runs while the test goes on."""

    def __init__(self, command, environment, folder):
        name = uuid.uuid4().hex[:8]
        self._out, self._err = folder / f"{name}.out", folder / f"{name}.err"
        with self._out.open("wb") as out, self._err.open("wb") as err:
            self.process = subprocess.Popen(
                command, env=environment, cwd=folder, stdin=subprocess.DEVNULL, stdout=out, stderr=err
            )

    @property
    def stdout(self):
        return self._out.read_text()

    @property
    def stderr(self):
        return self._err.read_text()

    def expect(self, text, times=1):
        """Wait until it has said this."""

        def has_said_it():
            ended = self.process.poll() is not None
            said = (self.stdout + self.stderr).count(text) >= times
            assert said or not ended, f"it ended with {self.process.returncode} before {text!r}:\n{self.stderr}"
            return said

        wait_until(has_said_it, f"{text!r} from {self.process.args}", DEADLINE)
        return self

    def send_signal(self, number):
        self.process.send_signal(number)

    def wait(self):
        return self.process.wait(DEADLINE)

    def stop(self, number=signal.SIGTERM):
        self.send_signal(number)
        return self.wait()


class Site:
    """One cluster, and the processes that a test runs for it."""

    def __init__(self, folder, log, cluster, program=(sys.executable, "-m", "moorage")):
        self.folder = folder
        self.log = log
        self.cluster = cluster
        self.environment = isolated_environment(folder) | {"MOORAGE_LOG": log, "MOORAGE_CLUSTER": cluster}
        self._program = list(program)
        self._started = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if "client" in self.__dict__:
            self.client.close()
        for background in self._started:
            background.stop(signal.SIGKILL)
            print(background.process.args, background.stderr[-6000:], sep="\n")  # Pytest shows it after a failure.
        kill_processes_under(self.folder)

    @cached_property
    def client(self):
        return Client(self.log, self.cluster, timeout=DEADLINE)

    def run(self, *arguments, status=0, input=None, env=None):
        done = subprocess.run(
            [*self._program, *map(str, arguments)],
            env=self.environment | (env or {}),
            cwd=self.folder,
            input=input or "",
            capture_output=True,
            text=True,
            timeout=DEADLINE,
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == status, f"exit status {done.returncode}:\n{done.stdout}{done.stderr}"
        return done

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, **options).stdout)

    def start(self, *arguments, env=None, program=None):
        command = [*(program or self._program), *map(str, arguments)]
        self._started.append(Background(command, self.environment | (env or {}), self.folder))
        return self._started[-1]

    def up(self, *options, env=None):
        return self.start("up", "--node", "n1", "--resources", "cpu=8", *options, env=env).expect("Moorage is up")

    def scheduler(self):
        return self.start("scheduler")

    def executor(self, node="n1", *options, env=None):
        """It has joined, so a scheduler must be running."""
        arguments = "executor", "process", "--node", node, "--resources", "cpu=8", *options
        return self.start(*arguments, env=env).expect("node joined")

    def freeze(self, background):
        """Never in the middle of a write to an embedded log, whose lock would hold up every other process."""
        process = psutil.Process(background.process.pid)

        def is_frozen():
            with suppress(psutil.NoSuchProcess):  # a thread that has just ended
                return {psutil.Process(thread.id).status() for thread in process.threads()} == {psutil.STATUS_STOPPED}

        with ExitStack() as held:
            if not self.log.startswith("kafka://"):
                db = held.enter_context(closing(sqlite3.connect(self.log, DEADLINE, isolation_level=None)))
                db.execute("BEGIN IMMEDIATE")
            process.suspend()
            wait_until(is_frozen, "the process to freeze", DEADLINE)

    def append(self, event):
        """Store an event as it is, without the id that the client would add."""

        async def append():
            log = open_log(self.log, self.cluster)
            await log.append([Outgoing(topic_of(event["type"]), None, json.dumps(event).encode())])
            await log.close()

        asyncio.run(append())

    def decisions(self, job=None, type=None):
        return [decision for decision in self.client.decisions(job=job) if type in (None, decision.type)]

    def await_decision(self, job, type, number=1):
        """The job's first decision of this type, or its `number`th."""
        return wait_until(lambda: self.decisions(job, type)[number - 1 :], f"{type} {number} of {job}", DEADLINE)[0]

    def finish_of(self, job):
        return self.client.wait(job, DEADLINE)


@pytest.fixture
def site(tmp_path, log_address, cluster):
    """On each log, with nothing running yet."""
    with Site(tmp_path, log_address, cluster) as site:
        yield site


@pytest.fixture
def embedded(tmp_path):
    """For what does not depend on the log. Nothing runs yet."""
    with Site(tmp_path, str(tmp_path / "log.sqlite"), "moorage") as site:
        yield site


@pytest.fixture(scope="module", params=["sqlite", "kafka"])
def live(request, tmp_path_factory):
    """On each log, a `moorage up` that a module's tests share. Its node is n1, with 8 CPUs and 4 GPUs."""
    folder = tmp_path_factory.mktemp("live")
    log = request.getfixturevalue("kafka_address") if request.param == "kafka" else str(folder / "log.sqlite")
    with Site(folder, log, f"test-{uuid.uuid4().hex[:12]}") as site:
        site.up("--resources", "gpu=4", "--label", "rack=7")
        yield site

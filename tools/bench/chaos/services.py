"""The schedulers and executors of a run. Only processes that were started here get signals."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

SCHEDULERS = 3
STEADY_NODES = ("n1", "n2")  # No fault lasts as long as their lease, so none may cost them a task.
FRAIL_NODE = "frail"
FRAIL_LEASE = 2

_STEADY_LEASE = 120


class Service:
    """A command that is started again after each death. All its lives write to one file."""

    def __init__(self, name: str, arguments: list[str], environment: dict[str, str], folder: Path) -> None:
        self.name = name
        self.output = folder / f"{name}.log"
        self._command = [sys.executable, "-m", "moorage", *arguments]
        self._environment = environment
        self._folder = folder
        self._read_to = 0
        self._said: list[tuple[str, str]] = []
        self.start()

    def start(self) -> None:
        with self.output.open("ab") as output:
            self._read_to, self._said = output.tell(), []
            self.process = subprocess.Popen(
                self._command,
                env=self._environment,
                cwd=self._folder,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,  # Ctrl-C is for the run, which then ends its services itself.
            )

    def end(self, number: signal.Signals, seconds: float = 60) -> int | None:
        """Its exit status, or None if it had to be killed."""
        self.process.send_signal(number)
        try:
            return self.process.wait(seconds)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
            return None

    def last_said(self, *events: str) -> tuple[str, str] | None:
        """The time and the event of the last such line of this life."""
        with self.output.open("rb") as output:
            output.seek(self._read_to)
            while (line := output.readline()).endswith(b"\n"):
                self._read_to += len(line)
                with suppress(ValueError, KeyError, TypeError):
                    entry = json.loads(line)
                    self._said.append((entry["timestamp"], entry["event"]))
        return next((said for said in reversed(self._said) if said[1] in events), None)


class Services:
    def __init__(self, log: str, cluster: str, folder: Path) -> None:
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith("MOORAGE_")} | {
            "MOORAGE_LOG": log,
            "MOORAGE_CLUSTER": cluster,
            "MOORAGE_SNAPSHOT_BYTES": "64Ki",  # so that faults also strike while one is being written
            "XDG_STATE_HOME": str(folder),
        }
        self._folder = folder
        self.schedulers: list[Service] = []
        self.executors: dict[str, Service] = {}

    def start(self) -> None:
        for number in range(1, SCHEDULERS + 1):
            self.schedulers.append(Service(f"scheduler-{number}", ["scheduler"], self.environment, self._folder))
        for node in (*STEADY_NODES, FRAIL_NODE):
            options = {
                "--node": node,
                "--resources": "cpu=8,gpu=0",
                "--label": f"name={node}",
                "--address": "127.0.0.1",
                "--state-dir": str(self._folder / node),
                "--lease": str(FRAIL_LEASE if node == FRAIL_NODE else _STEADY_LEASE),
            }
            arguments = [
                "executor",
                "process",
                "--allow-root",
                *(word for option in options.items() for word in option),
            ]
            self.executors[node] = Service(node, arguments, self.environment, self._folder)

    @property
    def all(self) -> list[Service]:
        return [*self.executors.values(), *self.schedulers]

    def leader(self) -> Service | None:
        claims = [
            (said, scheduler)
            for scheduler in self.schedulers
            if (said := scheduler.last_said("leading", "no longer leading", "standing by", "waiting for the log"))
            and said[1] == "leading"
        ]
        return max(claims, key=lambda claim: claim[0])[1] if claims else None

    def has_joined(self, node: str) -> bool:
        return self.executors[node].last_said("node joined") is not None

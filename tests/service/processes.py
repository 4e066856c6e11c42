"""The installed command, run as a user runs it."""

import json
import os
import subprocess
import sys
from pathlib import Path

from tests.waiting import wait_until

MOORAGE = [sys.executable, "-m", "moorage"]
CRASHING = [sys.executable, Path(__file__).with_name("crashing.py")]


class Service:
    def __init__(self, arguments, environment, output, program=MOORAGE):
        self.output = output
        with output.open("wb") as file:
            self.process = subprocess.Popen(
                [*program, *arguments], env=environment, cwd=output.parent, stdout=file, stderr=file
            )

    def events(self):
        """Of its log. Any line that is not JSON, such as a traceback, fails the test."""
        text = self.output.read_text()
        lines = text.split("\n")[:-1]
        assert all(line.startswith("{") for line in lines), text
        return [json.loads(line)["event"] for line in lines]

    def wait_for(self, event, times=1):
        def has_said():
            is_running = self.process.poll() is None
            said = self.events().count(event) >= times
            assert said or is_running, self.output.read_text()
            return said

        wait_until(has_said, f"{event!r} in {self.output}", timeout=60)
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()

    def terminate(self):
        self.process.terminate()
        return self.process.wait(30)


class Commands:
    def __init__(self, folder):
        self._folder = folder
        self._services = []

    def run(self, log, *arguments):
        command = [*MOORAGE, *arguments]
        return subprocess.run(command, env=self._environment(log), capture_output=True, text=True, timeout=60)

    def start_crashing(self, log, *arguments):
        return self.start(log, *arguments, program=CRASHING)

    def start(self, log, *arguments, program=MOORAGE):
        output = self._folder / f"service-{len(self._services)}.log"
        self._services.append(Service(arguments, self._environment(log), output, program))
        return self._services[-1]

    def verify(self, log):
        verified = self.run(log, "replay", "verify", "--json")
        assert verified.returncode == 0, verified.stdout + verified.stderr
        report = json.loads(verified.stdout)
        assert report["ok"]
        return report

    def kill_all(self):
        for service in self._services:
            service.kill()

    def _environment(self, log):
        state = str(self._folder / "state")
        place = {"MOORAGE_LOG": log.address, "MOORAGE_CLUSTER": log.cluster, "XDG_STATE_HOME": state}
        return os.environ | place | {"MOORAGE_ALLOW_ROOT": "1"}

"""Running events through the simulator inside a test's own process."""

import io
import json
from dataclasses import dataclass

from moorage_replay.verify import Verifier
from moorage_simulator.event_files import FileRecord
from moorage_simulator.recording import Recorder
from moorage_simulator.simulation import Simulation
from moorage_simulator.workload import timed


def inputs_of(events):
    records = (FileRecord(line, json.dumps(event).encode()) for line, event in enumerate(events, 1))
    return sorted(timed("test", records), key=lambda item: item.time)


@dataclass
class Run:
    decisions: list
    journal: list
    state: object

    def of(self, kind, job=None):
        return [d for d in self.decisions if d["type"] == kind and job in (None, d.get("job"))]

    def times(self, kind, job=None):
        return [d["time"] for d in self.of(kind, job)]

    def starts(self):
        return {d["job"]: d["time"] for d in self.of("admit")}

    def nodes(self, job):
        return [task["node"] for task in self.of("admit", job)[-1]["start"]]


def simulate(events, until=None, after_step=None):
    simulation = Simulation(inputs_of(events))
    decisions, journal = io.BytesIO(), io.BytesIO()
    recorder = Recorder(decisions, journal)
    for step in simulation.run(None if until is None else round(until * 1000)):
        recorder.see(step)
        if after_step:
            after_step(simulation, step)
    lines = decisions.getvalue().splitlines()
    return Run([json.loads(line) for line in lines], journal.getvalue().splitlines(), simulation.decider.state)


def verify(records, expected_head=None):
    verifier = Verifier(expected_head)
    for record in records:
        if not verifier.take(record):
            break
    return verifier.verdict()


def node(name, time=None, labels=None, taints=None, lease=None, address=None, **resources):
    fields = {"time": time, "labels": labels, "taints": taints, "lease": lease, "address": address}
    return {"type": "node.set", "node": name, "resources": resources} | fields


def job(name, time=None, cpu=None, gpu=None, duration=None, stop_time=None, **fields):
    resources = {key: value for key, value in (("cpu", cpu), ("gpu", gpu)) if value is not None}
    run = {key: value for key, value in (("duration", duration), ("stop_time", stop_time)) if value is not None}
    event = {"type": "job.submitted", "job": name, "time": time, "run": run}
    return event | ({"resources": resources} if resources else {}) | fields


def queue(name, time=None, **fields):
    return {"type": "queue.set", "queue": name, "time": time} | fields


def event(kind, time=None, **fields):
    return {"type": kind, "time": time} | fields

"""Objects of other schedulers, and what becomes of them."""

import json
from typing import NamedTuple

from moorage_importers import Place, convert
from tests.simulating import simulate


class Outcome(NamedTuple):
    events: list
    notes: list

    @property
    def queues(self):
        return {event["queue"]: event for event in self.events if event["type"] == "queue.set"}

    @property
    def jobs(self):
        return {event["job"]: event for event in self.events if event["type"] == "job.submitted"}

    def says(self, words):
        return any(words in note for note in self.notes)

    def running(self, *events, until=1000):
        """The tasks of each queue in the end."""
        run = simulate([*self.events, *events], until=until)
        assert not run.of("reject")
        tasks = {}
        for job in run.state.jobs.values():
            if job.attempt:
                tasks[job.queue] = tasks.get(job.queue, 0) + len(job.attempt.tasks)
        return tasks


def imported(*documents, partition=None):
    placed = [(Place("file", line), document) for line, document in enumerate(documents, 1)]
    events, notes = convert(placed, lambda _, text: json.loads(text), partition)
    return Outcome([json.loads(event.record) for event in events], notes)


def an_object(version, kind, name, metadata=None, **spec):
    return {"apiVersion": version, "kind": kind, "metadata": {"name": name} | (metadata or {}), "spec": spec}


def template(more=None, **requests):
    return {"spec": {"containers": [{"name": "c", "image": "i", "resources": {"requests": requests}}]} | (more or {})}


def many(queue, number, time=0, **resources):
    job = {"type": "job.submitted", "queue": queue, "time": time, "resources": resources or {"cpu": 1}}
    return [job | {"job": f"{queue}-{time}-{each}"} for each in range(number)]

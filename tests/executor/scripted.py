"""A real executor on a real log, where the test plays the scheduler. It can so bring about any order of decisions."""

import asyncio
import time
from contextlib import asynccontextmanager

import orjson

from moorage_executor.origin import read_origin
from moorage_executor.process.folder import Folder
from moorage_executor.process.node import NodeOptions, process_executor
from moorage_log.address import open_log
from moorage_log.interface import Outgoing
from moorage_schemas.parsing import parse_event
from moorage_schemas.topics import Topic


async def eventually(condition, what, timeout=30):
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {timeout} s in vain for {what}"
        await asyncio.sleep(0.01)
    return value


def task(id, command, **fields):
    """One entry of `assignments`."""
    run = {"command": command} | fields.pop("run", {})
    job = {"job": f"job-{id}", "uid": id, "attempt": 1, "counts": {"main": 1}, "leader": "127.0.0.1", "port": 29500}
    return job | {"id": id, "group": "main", "rank": 0, "node": "n1", "resources": {}, "run": run, "grace": 30} | fields


class Script:
    def __init__(self, folder):
        self.state_dir = folder / "state"
        self.address = str(folder / "log.sqlite")
        self.log = open_log(self.address, "test")
        self.events = []
        self._seq = 0
        self._joins = 0

    async def __aenter__(self):
        self._writer = await self.log.writer()
        await self._writer.commit([Outgoing(Topic.JOURNAL, None, b"%d" % time.time_ns())])
        self.folder = Folder(self.state_dir, await read_origin(self.log))
        self._listening = asyncio.create_task(self._listen())
        return self

    async def __aexit__(self, *_):
        self._listening.cancel()
        await asyncio.wait([self._listening])
        await self.log.close()

    @asynccontextmanager
    async def executor(self, log=None, **options):
        log = log or open_log(self.address, "test")
        self.stop, self.hurry = asyncio.Event(), asyncio.Event()
        executor = process_executor(log, NodeOptions(name="n1", state_dir=self.state_dir, **options))
        self.running = asyncio.create_task(executor.run(self.stop, self.hurry))
        try:
            yield executor
        finally:
            self.stop.set()
            self.hurry.set()
            await self.running
            await log.close()

    async def decide(self, *decisions):
        records = []
        for decision in decisions:
            self._seq += 1
            header = {"v": 1, "seq": self._seq, "step": self._seq, "time": 0, "reason": "scripted"}
            records.append(Outgoing(Topic.DECISIONS, None, orjson.dumps(header | decision)))
        await self._writer.commit(records)

    async def next_node_set(self):
        self._joins += 1
        await eventually(lambda: len(self.sent("node.sync_requested")) >= self._joins, "a request for assignments")
        return self.sent("node.set")[-1]

    async def welcome(self, *tasks, stopping=()):
        await self.decide({"type": "accept", "id": (await self.next_node_set())["id"]}, assignments(tasks, stopping))

    def sent(self, type):
        return [event for event in self.events if event["type"] == type]

    def tasks_in(self, type):
        return [id for event in self.sent(type) for id in event["tasks"]]

    async def ending_of(self, id):
        reports = await eventually(
            lambda: [event for event in self.sent("tasks.ended") if id in event["tasks"]], f"the end of task {id}"
        )
        return {name: value for name, value in reports[0].items() if name not in ("type", "tasks")}

    def output_of(self, task):
        path = self.folder.log(task["id"], task["job"], task["uid"])
        return path.read_text() if path.exists() else ""

    async def first_line_of(self, task):
        await eventually(lambda: "\n" in self.output_of(task), "a line of output")
        return self.output_of(task).splitlines()[0]

    async def _listen(self):
        reader = await self.log.reader(Topic.NODES, 0)
        try:
            while True:
                for record in await reader.read(1):
                    event = parse_event(record.value)
                    self.events.append(orjson.loads(record.value))
                    if event.type == "node.removed":
                        await self.decide({"type": "accept", "id": event.id})
        finally:
            await reader.close()


def assignments(tasks=(), stopping=(), more=False):
    return {"type": "assignments", "node": "n1", "tasks": list(tasks), "stopping": list(stopping), "more": more}


def admit(*tasks):
    """Of one job."""
    shared = {name: tasks[0][name] for name in ("job", "uid", "attempt", "counts", "leader", "port", "grace")}
    own = ("id", "group", "rank", "node", "devices")
    return shared | {
        "type": "admit",
        "start": [{name: task[name] for name in own if name in task} for task in tasks],
        "groups": {task["group"]: {"resources": {}, "run": task["run"]} for task in tasks},
    }


def stop(*ids, grace=30, type="stop"):
    return {"type": type, "stop": [{"id": id, "node": "n1"} for id in ids], "grace": grace}


def resize(job, counts, start=(), stop=(), **fields):
    """`job` is any task of the job."""
    decision = {name: job[name] for name in ("job", "uid", "attempt", "grace")}
    if start:
        decision = admit(*start)
    if stop:
        decision["stop"] = [{"id": task["id"], "node": task["node"]} for task in stop]
    return decision | {"type": "resize", "counts": counts} | fields


async def all_before_is_done(script, id=999):
    """Decisions are obeyed in order, so this task's end shows that the earlier ones were."""
    await script.decide(admit(task(id, ["true"])))
    await script.ending_of(id)


def absent(reason):
    return {"type": "reject", "reason": reason, "node": "n1", "message": "no such node", "source": {}}

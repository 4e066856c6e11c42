"""Reports and what-ifs on simulated journals, inside a test's own process."""

import asyncio
import json

from moorage_engine import facts
from moorage_journal.chain import Chain
from moorage_journal.file_log import FileLog
from moorage_journal.moments import parse_moment
from moorage_journal.timeline import Timeline
from moorage_replay.period import period_of
from moorage_replay.report import report_of
from moorage_replay.what_if import Options, Recording, what_if
from moorage_replay.what_if.changes import read_changes
from tests.simulating import simulate

HOUR = 3600


def write_events(path, events):
    path.write_text("".join(json.dumps(event) + "\n" for event in events))
    return path


def as_if_real(records):
    """No `run` says how long a job takes, so all must be observed."""
    chain = Chain()
    for step in map(json.loads, records):
        for fact in step["facts"]:
            for group in fact["groups"] if fact["type"] == "job.submitted" else ():
                group["run"] = "{}"
        encoded = [json.dumps(fact).encode() for fact in step["facts"]]
        yield from chain.write(round(step["time"] * 1000), step["rules"], {"jobs": step["step"]}, encoded)


class Journal:
    def __init__(self, folder, events, real=False, until=None):
        self.run = simulate(events, until)
        self.path = folder / "journal"
        self.path.write_bytes(b"\n".join([*(as_if_real(self.run.journal) if real else self.run.journal), b""]))

    def read(self, read, since=None, until=None):
        async def work():
            log = FileLog(self.path)
            try:
                moments = (None if moment is None else parse_moment(str(moment)) for moment in (since, until))
                return await read(Timeline(log), await period_of(Timeline(log), *moments))
            finally:
                await log.close()

        return asyncio.run(work())

    def report(self, since=None, until=None):
        return self.read(report_of, since, until)[1]

    def what_if(self, *changes, since=None, until=None, checkpoints=False, **options):
        """The result, with each decision of the changed run under "decisions", and its assumptions by name."""
        recording, decisions = Recording(checkpoints), []
        self.read(recording.read, since, until)

        def see(step):
            for fact in step.facts:
                if isinstance(fact, facts.JobDecision):
                    decisions.append((step.time / 1000, fact))

        wanted = read_changes(str(write_events(self.path.with_name("changes.jsonl"), changes)))
        result = what_if(recording, wanted, Options(**options), see=see)
        return Result(result, decisions)


class Result(dict):
    def __init__(self, result, decisions):
        super().__init__(result)
        self.decisions = decisions
        self.assumed = {each["assumption"]: each["count"] for each in result["assumptions"]}

    def times(self, kind, job):
        return [time for time, fact in self.decisions if fact.type == kind and fact.job.partition("\0")[0] == job]

    def starts(self):
        return [
            (time, fact.uid, [task.node for task in fact.start])
            for time, fact in self.decisions
            if getattr(fact, "start", None)
        ]


def starts_of(run, since=0):
    """Of admissions and of growth."""
    starts = [each for each in run.decisions if each.get("start") and each["time"] >= since]
    return [(each["time"], each["uid"], [task["node"] for task in each["start"]]) for each in starts]

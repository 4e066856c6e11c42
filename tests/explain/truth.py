"""Whether explanations are true: what each names is removed in a copy of the cluster, and it must then be another.

python -m tests.explain.truth FIRST_SEED LAST_SEED    # prints each seed that fails, and what was checked

The histories draw the options of `tests/engine/options.py`. A job is checked on each of its flavors.
"""

import json
import sys
from collections import Counter

from moorage_engine import facts
from moorage_engine.decide import Engine
from moorage_engine.snapshot.capture import capture
from moorage_engine.snapshot.restore import Restorer
from moorage_engine.state import Phase
from moorage_engine.waiting import why_it_waits
from moorage_scheduler.intake import intake
from moorage_schemas.values import held
from moorage_views.explaining import standing_of
from tests.engine.options import with_options
from tests.explain import removing
from tests.explain.removing import A_LITTLE, of_kind
from tests.simulating import simulate

ALL = 1000  # so that no list is cut
CLEAR = "undecided"
MISSING = "pause", "queue", "node", "resource"
OF_DEVICES = {"no_device", "bad_devices"}


class Untrue(AssertionError):
    pass


def check_history(events, explain=standing_of):
    """Returns how often each thing was checked."""
    tally, seen = Counter(), set()

    def after_step(simulation, step):
        engine = simulation.decider.engine
        engine.catch_up()
        if engine.next_due() <= engine.state.time or isinstance(step.facts[-1], facts.Running):
            return  # The step is to be continued, or has changed nothing.
        for job in engine.state.jobs.values():
            if job.phase is Phase.WAITING or (job.elastic and job.runs_on and job.attempt.live != job.shape.counts):
                for explanation in on_each_flavor(explain(engine.index, job, ALL)):
                    # Each job with each of its reasons, and each mix of obstacles.
                    mix = frozenset((one["kind"], one.get("protection")) for one in explanation["blocked_by"])
                    causes = frozenset(it["cause"] for one in of_kind(explanation, "nodes") for it in one["causes"])
                    news = job.uid, (mix, explanation["eviction"]), causes & OF_DEVICES
                    keys = {(verdict_of(explanation), it) for it in news}
                    if not keys <= seen and (job.phase is Phase.WAITING or explanation["growth_reason"]):
                        seen.update(keys)
                        Case(engine, job, explanation, tally).check()

    simulate(events, after_step=after_step)
    return tally


def on_each_flavor(explanation):
    """What is said of the job as a whole stays with the first."""
    of_the_job = {"place": None, "fits_until": None, "is_other": True}
    return [explanation, *(explanation | other | of_the_job for other in explanation["other_flavors"])]


def on_flavors(explanation, flavors):
    return next((one for one in on_each_flavor(explanation) if one["flavors"] == flavors), explanation)


def is_clear(explanation):
    return CLEAR in map(verdict_of, on_each_flavor(explanation))


def verdict_of(explanation):
    """The reason, told apart where one reason has stages."""
    first = explanation["blocked_by"][0] if explanation["blocked_by"] else {}
    if first.get("cause") == CLEAR:
        return CLEAR
    stage = first.get("kind") == "resource" or first.get("setting") == "cluster" or first.get("together", False)
    reason = explanation["growth_reason"] or explanation["reason"]
    return reason, stage and reason in ("exceeds_nodes", "no_room", "at_limit")


class Case:
    def __init__(self, engine, job, explanation, tally):
        self.index, self.state, self.job, self.explanation, self.tally = (
            engine.index,
            engine.state,
            job,
            explanation,
            tally,
        )
        self.grows = job.phase is not Phase.WAITING
        self.reason = explanation["growth_reason"] or explanation["reason"]
        self.verdict = verdict_of(explanation)
        self.items = list(capture(self.state))

    def require(self, condition, what, *details):
        if not condition:
            told = json.dumps(self.explanation["summary"], indent=1)
            raise Untrue(f"{self.job.name} at {self.state.time} ms, {self.reason}: {what} {details}\n{told}")

    def check(self):
        self.require(self.explanation["blocked_by"] and self.verdict != CLEAR, "it has no reason")
        self.tally["growth" if self.grows else "wait", self.reason] += 1
        self.tally["on", "other flavors"] += "is_other" in self.explanation
        self.check_obstacles()
        self.check_time_limit()
        self.check_nodes()
        self.check_protections()
        self.check_turn()

    def after(self, events, time=None):
        """An engine that has taken the events, and decided nothing yet."""
        restorer = Restorer()
        for item in self.items:
            restorer.take(item)
        engine = Engine(restorer.finish(self.state.step, self.state.time))
        engine.begin(self.state.step + 1, time or self.state.time)
        take(engine, events)
        return engine

    def explained_after(self, events, time=None):
        return self.explained_in(self.after(events, time))

    def explained_in(self, engine):
        return on_flavors(standing_of(engine.index, engine.state.jobs[self.job.name], ALL), self.explanation["flavors"])

    def goes_with(self, what, events, time=None):
        """It must get another reason. If nothing at all is then said to be in its way, the scheduler must start it."""
        self.tally["removed", what] += 1
        engine = self.after(events, time)
        then = self.explained_in(engine)
        if verdict_of(then) != CLEAR and self.reason != "making_room":
            self.require(verdict_of(then) != self.verdict, f"it stays so without {what}", events, then["summary"])
        else:
            self.starts_in(engine, what, events, then)

    def starts_in(self, engine, what, events, then):
        job = engine.state.jobs[self.job.name]
        rivals = [other for other in engine.state.jobs.values() if other.phase is Phase.WAITING and other is not job]
        take(engine, removing.end(engine.state, [other.name for other in rivals]))
        decided = engine.conclude()
        grew = any(isinstance(fact, facts.Resize) and fact.start for fact in decided)  # it, or one before it in turn
        is_on_its_way = job.attempt or (job.claimed and self.reason != "making_room")
        self.require(
            grew if self.grows else is_on_its_way,
            f"it does not start without {what}",
            events,
            then["summary"],
        )
        self.tally["then", "started"] += 1

    def stays_with(self, what, events, time=None):
        self.tally["not enough", what] += 1
        then = self.explained_after(events, time)
        # The same events may bring a parked job back, whose turn then comes first.
        stays = verdict_of(then) != CLEAR and verdict_of(then)[0] in (self.reason, "queue_waits", "behind_in_queue")
        self.require(stays, f"less than {what} is enough", events, then["summary"])

    def check_obstacles(self):
        state, job, explanation = self.state, self.job, self.explanation
        first = explanation["blocked_by"][0]
        if "until" in first:
            self.goes_with("the wait", [], held(first["until"]))
            self.stays_with("the wait", [], held(first["until"]) - 1)
        elif first["kind"] in MISSING and self.reason != "task_succeeded":
            missing = of_kind(explanation, *MISSING)
            self.goes_with(first["kind"], [e for one in missing for e in removing.what_is_missing(state, job, one)])
        if self.reason == "queue_waits":
            waiting = [one.name for one in state.jobs.values() if one.queue == job.queue and not one.attempt]
            self.require({one["job"] for one in explanation["blocked_by"]} <= set(waiting), "that job does not wait")
            self.goes_with("the waiting jobs", removing.end(state, waiting))
        elif of_kind(explanation, "holder", "reservation", "ahead") and self.reason != "room_kept":
            self.goes_with("the jobs in its way", removing.jobs_in_the_way(state, job, explanation))
        if first["kind"] == "limit" and not first["reserved"]:
            self.goes_with("the limits", removing.limits(state, explanation))
            if not of_kind(explanation, "keep") and first["setting"] != "cluster" and first["limit"]:
                self.stays_with("the limits", removing.limits(state, explanation, short_by=A_LITTLE))
        # No node helps a job whose groups select different zones, and must be in one.
        could_be_placed = not job.required_node and all(removing.selected_domains(state, job).values())
        if first["kind"] == "nodes" and self.reason != "room_reserved" and could_be_placed:
            self.tally["room", "in no one domain"] += "roomiest" in first and first["room_for"] >= first["tasks"]
            self.goes_with("the lack of nodes", removing.new_nodes(state, job, explanation))
            if len(job.shape.groups) == 1:
                self.stays_with("the lack of nodes", removing.new_nodes(state, job, explanation, short_by=1))
        kinds = {blocker["kind"] for blocker in explanation["blocked_by"]}
        wanted = {"room_reserved": "reservation", "room_kept": "keep", "no_room": "holder"}.get(self.reason)
        self.require(wanted is None or wanted in kinds or self.grows, f"it names no {wanted}")

    def check_time_limit(self):
        if not (end := self.explanation["fits_until"]):
            return
        self.tally["removed", "its time limit"] += 1
        longest = end - self.state.time / 1000
        events = [removing.update(self.job.name, time_limit=longest)]
        engine = self.after(events)
        then = standing_of(engine.index, engine.state.jobs[self.job.name], ALL)
        self.require(is_clear(then), "it stays so without its time limit", events, then["summary"])
        self.starts_in(engine, "its time limit", events, then)
        engine = self.after([removing.update(self.job.name, time_limit=longest + A_LITTLE)])
        then = standing_of(engine.index, engine.state.jobs[self.job.name], ALL)
        self.require(not is_clear(then), "less than its time limit is enough", then["summary"])

    def check_nodes(self):
        for nodes in of_kind(self.explanation, "nodes"):
            named = [name for cause in nodes["causes"] for name in cause["nodes"] if name in self.state.nodes]
            every = [self.job.required_node] if self.job.required_node else self.state.nodes
            self.require(sorted(named) == sorted(every), "each node must count once")
            for cause in nodes["causes"]:
                name = cause["nodes"][0]
                if events := removing.cause_on_a_node(self.state, name, cause, nodes["ask"]):
                    self.tally["node", cause["cause"]] += 1
                    then = of_kind(self.explained_after(events), "nodes")
                    same = [it for one in then if one["group"] == nodes["group"] for it in one["causes"]]
                    keys = "cause", "resource", "flavors"  # A change of flavor can put another choice first.
                    same = [it for it in same if all(it.get(key) == cause.get(key) for key in keys)]
                    self.require(not any(name in it["nodes"] for it in same), "the node fails as before", events)

    def check_protections(self):
        holders = of_kind(self.explanation, "holder")
        for holder in {holder["alike"]: holder for holder in holders}.values():
            alike, until = self.explanation["holders"][holder["alike"]], holder.get("safe_until")
            self.tally["protection", holder["protection"]] += 1
            events = removing.protection(self.state, self.job, holder, alike)
            if events or until:
                then = self.explained_after(events or [], until and held(until))
                for it in of_kind(then, "holder"):
                    queues = [one.get("figures", {}).get("queue") for one in (alike, then["holders"][it["alike"]])]
                    is_same = it["uid"] == holder["uid"] and it["protection"] == holder["protection"]
                    self.require(not is_same or queues[0] != queues[1], "it is protected as before", holder, events)
        if eviction := self.explanation["eviction"]:
            self.tally["eviction", eviction] += 1
        if eviction == "too_little_on_nodes" and self.reason == "no_room":
            lawful = [holder["job"] for holder in holders if holder["protection"] == "none"]
            then = self.explained_after(removing.end(self.state, lawful))
            self.require(then["reason"] == "no_room", "those that it may evict are enough", lawful)

    def check_turn(self):
        place, promise, job = self.explanation["place"], self.explanation["promise"], self.job
        if place is None:
            return
        self.tally["promise", promise["prospect"]] += 1
        rivals = [
            other
            for other in self.state.jobs.values()
            if other.required_node == job.required_node and (job.required_node or other.queue == job.queue)
            if other.phase is Phase.WAITING and is_in_line(other, why_it_waits(self.index, other))
        ]
        rivals.sort(key=lambda other: (-other.priority, other.uid))
        self.require((place["position"], place["of"]) == (rivals.index(job) + 1, len(rivals)), "its place is another")
        if promise["prospect"] == "too_early":
            engine = self.after([], held(promise["reserves_at"]))
            engine.conclude()
            then = standing_of(engine.index, engine.state.jobs[job.name], ALL)["promise"]
            self.require(not then or then["prospect"] != "too_early", "it gets no reservation then")
        self.require(promise["prospect"] != "due", "the scheduler has left it without its reservation")
        if promise["prospect"] == "nodes_required":
            self.require(any(node.required_by for node in self.state.nodes.values()), "no node is required")


def is_in_line(job, reason):
    in_line = "at_limit", "at_quota", "making_room", "no_room", "room_reserved", "room_kept", "behind_in_queue"
    return reason in in_line or (reason == "at_user_limit" and job.reservation is not None)


def take(engine, events):
    for event in events:
        fact = intake(json.dumps(event).encode(), facts.Source())
        assert not isinstance(fact, facts.Reject), (event, fact)
        engine.take(fact, facts.Source())
    engine.catch_up()


if __name__ == "__main__":
    total, failed = Counter(), []
    for seed in range(int(sys.argv[1]), int(sys.argv[2]) + 1):
        try:
            total += check_history(with_options(seed))
        except Exception as error:
            failed.append(seed)
            print(f"seed {seed}: {type(error).__name__}: {error}", flush=True)
    print(*sorted(f"{' '.join(what)}: {count:,}" for what, count in total.items()), f"failed: {failed}", sep="\n")
    sys.exit(bool(failed))

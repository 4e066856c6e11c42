"""The checker's own books, kept from the facts of the journal. Times are milliseconds, and amounts thousandths."""

from collections import Counter
from dataclasses import dataclass, field, replace
from math import inf
from typing import NamedTuple

from moorage_engine import facts
from tests.engine.checker import hardware
from tests.engine.checker.faults import require


class Task(NamedTuple):
    id: int
    job: "Job"
    group: str
    rank: int
    node: str
    admitted: int  # its attempt
    end: float = inf  # by when it is certain to have been told to stop, or to have been killed
    promised_end: float = inf  # had no slow stop delayed its start
    killed_at: float | None = None  # once it was told to stop
    devices: tuple = ()
    flavors: tuple = ()  # of each group of its job
    domain: tuple = ()

    @property
    def amounts(self):
        """In its queues."""
        return self.job.amounts({self.group: 1}, dict(self.flavors))

    @property
    def stopping(self):
        return self.killed_at is not None

    def told_to_stop(self, now):
        kill = now + self.job.spec.grace
        return self._replace(killed_at=kill, end=min(self.end, kill), promised_end=min(self.promised_end, kill))


@dataclass(eq=False, repr=False)
class Job:
    spec: facts.JobSubmitted
    waiting_since: int
    flavored: set  # the names such as gpu@a100 that any queue has had
    phase: str = "waiting"  # or "running", "stopping"
    cancelled: bool = False
    displaced: bool = False
    stop: facts.Stop | facts.Preempt | None = None
    resized: int = 0
    grows_from: int = 0
    succeeded: Counter = field(default_factory=Counter)
    lost: dict = field(default_factory=dict)  # the group of each task that an event took, until a decision names it

    def __post_init__(self):
        spec = self.spec
        self.name, self.uid, self.queue, self.required_node = spec.job, spec.uid, spec.queue, spec.required_node
        self.priority, self.held, self.time_limit = spec.priority, spec.held, spec.time_limit or inf
        self.groups = {group.name: group for group in spec.groups}
        self.counts = {group.name: group.count for group in spec.groups}
        self.minimum = {group.name: group.min_count or group.count for group in spec.groups}
        self.judge_on({})

    def __repr__(self):
        return self.name

    @property
    def place(self):
        """Lower goes first."""
        return -self.priority, self.uid

    def judge_on(self, flavors, domain=()):
        """From now on its groups count as having these flavors. One that is not named may use any that it accepts."""
        self.flavors, self.domain = dict(flavors), domain
        self.asked = {name for name, amount in self.amounts(self.minimum).items() if amount}

    def resources(self, counts):
        """On nodes."""
        return self.amounts(counts, {})

    def amounts(self, counts, flavors=None):
        """In its queues."""
        flavors, summed = self.flavors if flavors is None else flavors, {}
        for group, count in counts.items():
            for name, amount in with_flavor(self.groups[group].resources, flavors.get(group), self.flavored).items():
                summed[name] = summed.get(name, 0) + amount * count
        return summed


def with_flavor(amounts, flavor, flavored):
    if not flavor:
        return amounts
    return amounts | {f"{name}@{flavor}": amount for name, amount in amounts.items() if f"{name}@{flavor}" in flavored}


def total(all_amounts):
    summed = {}
    for amounts in all_amounts:
        for name, amount in amounts.items():
            summed[name] = summed.get(name, 0) + amount
    return summed


class Books:
    def __init__(self):
        self.now = 0
        self.reserve_after, self.resize_cooldown = 300_000, 0
        self.rebalance, self.usage_half_life = False, 0
        self.topology_levels, self.flavored = [], set()
        self.shares_gpus, self.bad_devices = False, {}
        self.past = {}  # what each queue has borrowed on average, in floats
        self.nodes, self.cordons = {}, {}
        self.queues = {"default": facts.QueueSet(queue="default", limit={}, weight=1000, order="backfill")}
        self.jobs = {}  # by name
        self.tasks = {}
        self.reservations = {}  # the announcement, by job
        self._survey()

    def tasks_of(self, job):
        return [task for task in self.tasks.values() if task.job is job]

    def take(self, fact):
        if enter := getattr(self, "_" + fact.type.replace(".", "_"), None):
            enter(fact)

    def pass_time(self, until):
        kept = 0.5 ** ((until - self.now) / self.usage_half_life) if self.usage_half_life else 1
        for queue, quota in self.quota.items() if kept < 1 else ():
            used = total(task.amounts for task in self.tasks.values() if queue in self.lineage[task.job.queue])
            past = self.past.setdefault(queue, {})
            for name in past.keys() | used.keys():
                borrowed = max(used.get(name, 0) - quota.get(name, 0), 0) if name in self.in_share(queue, used) else 0
                past[name] = past.get(name, 0) * kept + borrowed * (1 - kept)
        self.now = until

    def in_share(self, queue, used):
        return self.quota[queue] or [name for name in used if "@" not in name]

    def past_share(self, queue):
        parts = [amount / self.size[name] for name, amount in self.past.get(queue, {}).items() if self.size.get(name)]
        return max(parts, default=0) * 1000 / self.queues[queue].weight

    def _survey(self):
        """What follows from the nodes and the queues alone."""
        self.empty = {name: hardware.size_of(self, name) for name in self.nodes}
        self.size = total(
            with_flavor(self.empty[name], node.flavor, self.flavored) for name, node in self.nodes.items()
        )
        self.children = {name: [] for name in (None, *self.queues)}
        for name, queue in self.queues.items():
            self.children[queue.parent].append(name)
        self.lineage = {name: self._lineage(name) for name in self.queues}
        self.quota = {name: self._quota(name) for name in self.queues}
        self.kept = {name for queue in self.queues.values() for name in queue.keep}
        self.parked = {}  # the flavors that are open to each job judged so far

    def _lineage(self, name):
        return [] if name is None else [name, *self._lineage(self.queues[name].parent)]

    def _quota(self, name):
        return total(map(self._quota, self.children[name])) | self.queues[name].quota

    # Events

    def _policy_set(self, event):
        for name in ("reserve_after", "resize_cooldown", "rebalance", "usage_half_life", "topology_levels"):
            if getattr(event, name) is not None:
                setattr(self, name, getattr(event, name))
        if not self.usage_half_life:
            self.past = {}
        self._survey()

    def _queue_set(self, event):
        self.queues[event.queue] = event
        self.flavored |= {name for name in (*event.quota, *event.limit, *event.keep, *event.user_limit) if "@" in name}
        self._survey()

    def _queue_removed(self, event):
        del self.queues[event.queue]
        self.past.pop(event.queue, None)
        self._survey()

    def _node_set(self, event):
        before, self.nodes[event.node] = self.nodes.get(event.node), event
        if event.bad_devices is not None:
            self.bad_devices[event.node] = set(event.bad_devices)
        if before and before.flavor != event.flavor:
            for job in {task.job for task in self.tasks.values() if task.node == event.node}:
                self._follow_the_flavors(self.tasks_of(job))
        self._survey()

    def _follow_the_flavors(self, tasks):
        flavors = dict(tasks[0].flavors)
        for group in flavors:
            if len(found := {self.nodes[task.node].flavor or "" for task in tasks if task.group == group}) == 1:
                flavors[group] = found.pop()
        self.tasks |= {task.id: task._replace(flavors=tuple(flavors.items())) for task in tasks}

    def _node_cordoned(self, event):
        self.cordons[event.node] = event
        self._survey()

    def _node_uncordoned(self, event):
        self.cordons.pop(event.node, None)
        self._survey()

    def _node_removed(self, event):
        self.nodes.pop(event.node, None)
        if event.reason not in ("lease_expired", "lease_released"):
            self.cordons.pop(event.node, None)
            self.bad_devices.pop(event.node, None)
        self._release([task.id for task in self.tasks.values() if task.node == event.node])
        self._survey()

    def _tasks_ended(self, event):
        self._release(event.tasks, event.outcome == "succeeded")

    def _job_submitted(self, event):
        self.jobs[event.job] = Job(event, self.now, self.flavored)
        if not self.shares_gpus and any(group.resources.get("gpu", 0) % 1000 for group in event.groups):
            self.shares_gpus = True
            self._survey()

    def _job_cancelled(self, event):
        self.jobs[event.job].cancelled = True

    def _job_updated(self, event):
        job = self.jobs[event.job]
        if event.priority is not None:
            job.priority = event.priority
        if job.held and event.held is False:
            job.waiting_since = max(job.waiting_since, self.now)
        if event.held is not None:
            job.held = event.held
        if event.time_limit not in (None, job.time_limit):
            job.time_limit = event.time_limit
            for task in self.tasks_of(job):
                if not task.stopping:
                    end = task.admitted + job.time_limit
                    self.tasks[task.id] = task._replace(end=end, promised_end=end)
        job.counts = job.counts | (event.counts or {})

    # Decisions

    def _admit(self, decision):
        job = self.jobs[decision.job]
        job.phase, job.displaced, job.stop, job.succeeded = "running", False, None, Counter()
        job.resized, job.grows_from, job.lost = self.now, 0, {}
        self.reservations.pop(job, None)
        promised_start = self.now if decision.late_since is None else decision.late_since
        like = Task(0, job, "", 0, "", self.now, self.now + job.time_limit, promised_start + job.time_limit)
        flavors, domain = hardware.admitted_on(job, decision)
        self._start(decision, like._replace(flavors=tuple(flavors.items()), domain=domain))

    def _resize(self, decision):
        job = self.jobs[decision.job]
        job.resized = self.now
        job.grows_from = decision.retry_at or job.grows_from
        if decision.start:
            self._start(decision, next(task for task in self.tasks_of(job) if not task.stopping))
        self._tell_to_stop(decision)

    def _stop(self, decision):
        job = self.jobs[decision.job]
        job.phase, job.stop, job.displaced = "stopping", decision, decision.reason in ("reclaim", "rebalance")
        self._tell_to_stop(decision)
        self._wait_again_if_due(job)

    _preempt = _stop

    def _reserve(self, decision):
        self.reservations[self.jobs[decision.job]] = replace(decision)

    def _reservation_revised(self, fact):
        self._reserve(fact.reservation)

    def _unreserve(self, decision):
        del self.reservations[self.jobs[decision.job]]

    def _job_displaced(self, fact):
        self.jobs[fact.job].displaced = True

    def _finish(self, decision):
        self.reservations.pop(self.jobs.pop(decision.job), None)

    def _start(self, decision, like):
        for start in decision.start:
            devices = tuple(start.devices or ())
            self.tasks[start.id] = like._replace(
                id=start.id, group=start.group, rank=start.rank, node=start.node, devices=devices
            )

    def _tell_to_stop(self, decision):
        for stop in decision.stop or ():
            self.jobs[decision.job].lost.pop(stop.id, None)
            if task := self.tasks.get(stop.id):
                require(task.job.uid == decision.uid, "stops a task of another job", decision)
                require(not task.stopping, "stops a task twice", decision)
                self.tasks[task.id] = task.told_to_stop(self.now)

    def _release(self, task_ids, succeeded=False):
        for task_id in task_ids:
            if task := self.tasks.pop(task_id, None):
                task.job.succeeded[task.group] += succeeded and not task.stopping
                if not succeeded and not task.stopping:
                    task.job.lost[task_id] = task.group
                self._wait_again_if_due(task.job)

    def _wait_again_if_due(self, job):
        if job.phase == "stopping" and job.stop.requeue and not job.cancelled and not self.tasks_of(job):
            job.phase, job.waiting_since = "waiting", max(self.now, job.stop.retry_at or 0)

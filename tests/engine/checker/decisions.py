"""Points 1 and 2: each announced decision, against the books just before it."""

from collections import Counter
from itertools import count, islice

from tests.engine.checker import hardware, limits, placing
from tests.engine.checker.books import total
from tests.engine.checker.faults import require
from tests.engine.checker.starts import counts_started, taken_by


def check_decision(books, decision):
    job = books.jobs[decision.job]
    require(job.uid == decision.uid, "is about a job that is gone", decision)
    match decision.type:
        case "admit":
            is_ready = job.phase == "waiting" and not job.held and job.waiting_since <= books.now
            require(is_ready and books.children.get(job.queue) == [], "admits a job that is not ready", decision)
            allowed = not job.required_node or books.queues[job.queue].allow_required_node
            require(allowed, "admits a job whose queue does not allow required nodes", decision)
            require(counts_started(job, decision) == decision.counts, "counts are untrue", decision)
            require(all(decision.counts[g] >= job.minimum[g] for g in job.groups), "starts below its minimum", decision)
            job.judge_on(*hardware.admitted_on(job, decision))
            _check_hardware(books, job, decision)
            _check_tasks(books, job, decision)
        case "resize":
            require(job.phase == "running" and job.spec.elastic, "resizes a job that cannot be resized", decision)
            _check_counts(books, job, decision)
            if decision.start:
                running = books.tasks_of(job)[0]
                job.judge_on(running.flavors, running.domain)
                _check_tasks(books, job, decision)
        case "preempt" | "stop":
            require(job.phase == "running", "stops a job that does not run", decision)
            live = {task.id for task in books.tasks_of(job) if not task.stopping}
            require(live <= {stop.id for stop in decision.stop}, "stops only a part of a job", decision)
        case "finish":
            require(not books.tasks_of(job), "finishes a job that has tasks", decision)
        case "unreserve":
            require(job in books.reservations, "drops a reservation that is not there", decision)
        case "reserve":
            before = books.reservations.get(job)
            is_new = before is None or (before.nodes, before.start_by) != (decision.nodes, decision.start_by)
            require(is_new, "announces a reservation twice", decision)


def _check_hardware(books, job, decision):
    for name, group in job.groups.items():
        require(not group.flavors or job.flavors[name] in group.flavors, "starts on a flavor it does not accept", job)
    label = hardware.required_label(job)
    domains = {hardware.domain_of(books, label, start.node) if label else () for start in decision.start}
    require(domains == {job.domain}, "starts outside of one domain", decision)


def _check_counts(books, job, decision):
    stopped = {stop.id for stop in decision.stop or ()}
    after = Counter(task.group for task in books.tasks_of(job) if not task.stopping and task.id not in stopped)
    after += Counter(task.group for task in decision.start or ()) + job.succeeded
    after += Counter(group for task_id, group in job.lost.items() if task_id not in stopped)  # the next resize's
    require(decision.counts == {group: after[group] for group in job.groups}, "counts are untrue", decision)


def _check_tasks(books, job, decision):
    require(not any(start.id in books.tasks for start in decision.start), "uses a task's id again", decision)
    for group in job.groups:
        used = {task.rank for task in books.tasks_of(job) if task.group == group and not task.stopping}
        ranks = sorted(start.rank for start in decision.start if start.group == group)
        lowest = list(islice((rank for rank in count() if rank not in used), len(ranks)))
        require(ranks == lowest, "does not fill the lowest free ranks", decision)
        require(not ranks or len(used) + len(ranks) <= job.counts[group], "passes its full size", decision)
    for name in {start.node for start in decision.start}:
        _check_node(books, job, name, [start for start in decision.start if start.node == name])
    amounts, loads = job.amounts(counts_started(job, decision)), [(t.job, t.amounts) for t in books.tasks.values()]
    require(not limits.passed_limit(books, job, amounts, loads), "overfills a limit", decision)
    require(not limits.takes_what_is_kept(books, job, amounts, loads), "takes what a queue keeps", decision)
    live = [(task.job, task.amounts) for task in books.tasks.values() if not task.stopping]
    borrows = decision.type == "admit" and limits.borrows_for_good(books, job, amounts, live)
    require(not borrows, "borrows though it is not preemptible", decision)


def _check_node(books, job, name, starts):
    allowed = name in books.nodes and all(placing.may_use(books, job, start.group, name) for start in starts)
    require(allowed, "starts on a node that it may not use", job, name)
    there, size = [task for task in books.tasks.values() if task.node == name], books.empty[name]
    new, old = taken_by(books, job, starts)[name], total(hardware.held_by(books, task) for task in there)
    fits = all(old.get(key, 0) + amount <= size.get(key, 0) for key, amount in new.items() if amount)
    require(fits, "overfills a node", job, name)
    devices = [device for task in there for device in task.devices]
    for start in starts:
        given = start.devices or []
        devices += given
        is_right = (
            len(set(given)) == len(given) == hardware.devices_for(job.groups[start.group].resources.get("gpu", 0))
        )
        exist = all(0 <= device * 1000 < books.nodes[name].resources["gpu"] for device in given)
        are_good = books.bad_devices.get(name, set()).isdisjoint(given)
        are_free = books.shares_gpus or len(set(devices)) == len(devices)
        require(is_right and exist and are_good and are_free, "gives the wrong devices", job, start)

"""Points 2, 3 and 7: how things stand after a step."""

from collections import Counter

from tests.engine.checker import hardware, limits, placing
from tests.engine.checker.books import total
from tests.engine.checker.faults import require
from tests.engine.checker.parking import is_parked
from tests.engine.checker.scene import Usage


def check_running_jobs(scene):
    books = scene.books
    for job in books.jobs.values():
        if job.phase == "running":
            live = Counter(task.group for task in scene.live_of(job))
            require(books.tasks_of(job), "runs without a task", job)
            require(not job.lost, "has lost a task without a resize", job)
            require(live + job.succeeded >= Counter(job.minimum), "runs below its minimum", job, live)
            require(live <= Counter(job.counts), "runs above its full size", job, live)
    for task in scene.live:
        cordon = books.cordons.get(task.node)
        require(not (cordon and cordon.drain) or task.job.required_node, "runs on a drained node", task)
        require(task.end > scene.now, "runs beyond its time limit", task)


def check_usage(scene, reported):
    usage = Usage(scene.books, [(task.job, task.amounts) for task in scene.tasks])
    for queue in scene.books.queues:
        require(+Counter(reported[queue]) == +Counter(usage.of(queue)), "usage is not the sum of the tasks", queue)


def check_reservations(scene):
    books, holds = scene.books, scene.holds.values()
    closed = {node for hold in holds if hold.job.required_node for node in hold.nodes}
    for hold in holds:
        job, plan, told = hold.job, hold.plan, hold.announcement
        require(job in scene.waiting and not is_parked(books, job), "a reservation without a waiting job", job)
        require(hold.nodes.keys() <= books.nodes.keys(), "a reservation on an absent node", job)
        require(job.required_node or closed.isdisjoint(hold.nodes), "a reservation on a required node", job)
        is_whole = +Counter(total(plan.values())) == Counter(hold.counts) or (not plan and hold.start_by is None)
        adds_up = all(+Counter(job.resources(plan[node])) == +Counter(told.nodes[node]) for node in plan)
        is_sized = Counter(job.minimum) <= Counter(hold.counts) <= Counter(job.counts if hold.claim else job.minimum)
        require(is_whole and adds_up and is_sized, "a reservation of the wrong size", hold.announcement)
        is_of_use = placing.holds_placement(books, job, plan, books.empty, hold.nodes)
        require(is_of_use, "a reservation on nodes that it cannot use", job)
        _check_hardware(books, hold)
        if hold.start_by is not None:
            _check_can_be_kept(scene, hold, plan)
    queues = [hold.job.queue for hold in holds if not hold.claim and not hold.job.required_node]
    require(len(set(queues)) == len(queues), "two reservations in one queue", queues)
    require(all(books.queues[name].order != "greedy" for name in queues), "a reservation in a greedy queue", queues)


def _check_hardware(books, hold):
    for group in hold.job.groups:
        flavors = {books.nodes[node].flavor for node, counts in hold.plan.items() if group in counts}
        require(len(flavors) <= 1, "a reservation on several flavors", hold.announcement)
    for held in hold.nodes.values() if books.shares_gpus else ():
        on_devices = sum(amount for name, amount in held.items() if name.startswith("gpu#"))
        require(on_devices == held["gpu"], "a reservation without its devices", hold.announcement)


def _check_can_be_kept(scene, hold, plan):
    books, job, others = scene.books, hold.job, [other for other in scene.holds.values() if other is not hold]
    time = max(hold.start_by, scene.now)
    rule = "a claim cannot be kept" if hold.claim else "a start_by cannot be kept"
    tasks = [task for task in (scene.live if hold.claim else scene.tasks) if task.promised_end > time]
    beside = [
        other for other in others if other.start_by is not None and scene.now < other.start_by <= time < other.end
    ]
    rooms = {name: Counter(books.empty[name]) for name in plan}
    for name, room in rooms.items():
        room.subtract(total([hardware.held_by(books, task) for task in tasks if task.node == name]))
        room.subtract(total([other.nodes.get(name, {}) for other in beside]))
    require(placing.holds_placement(books, job, plan, rooms, hold.nodes), rule, hold.announcement)
    loads = [(task.job, task.amounts) for task in tasks] + [(other.job, other.amounts) for other in beside]
    require(not limits.passed_limit(books, job, hold.amounts, loads), rule + " under a limit", hold.announcement)

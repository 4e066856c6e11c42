"""What was witnessed inside a step, in the terms of the books as they stood before its first pass."""

from dataclasses import dataclass

from tests.engine.checker import hardware
from tests.engine.checker.books import Job, Task
from tests.engine.checker.faults import require
from tests.engine.checker.lawful import Victim
from tests.engine.checker.scene import Hold, Scene


@dataclass
class Clearing:
    scene: Scene
    job: Job
    counts: dict
    flavors: dict
    placement: dict
    start_by: int
    victims: list
    rules: list
    fresh_tasks: set  # the ids of those started in this step

    def as_it_was(self):
        self.scene.as_it_is()
        self.job.judge_on(self.flavors)
        return self

    @property
    def fresh(self):
        """The victims that no consumer ever hears of."""
        return [
            victim
            for victim in self.victims
            if all(
                task.id in self.fresh_tasks for task in self.scene.live_of(victim.job) if victim.task in (None, task)
            )
        ]


def scene_of(books, snapshot, taken):
    """`taken` has the ids of the tasks that this step's victims have lost so far."""
    holds = {books.jobs[name]: Hold(books, books.jobs[name], each) for name, each in snapshot.reservations.items()}
    tasks = []
    for task_id, name, group, rank, node, devices, stopping in snapshot.tasks:
        new = Task(task_id, books.jobs[name], group, rank, node, books.now, devices=devices)
        task = books.tasks.get(task_id) or _fresh(books, new, snapshot)
        require(stopping == (task.stopping or task_id in taken), "a task stops, or runs on, without a decision", task)
        tasks.append(task.told_to_stop(books.now) if task_id in taken else task)
    require(books.tasks.keys() <= {task.id for task in tasks}, "a task is gone without a report")
    displaced = {books.jobs[name] for name in snapshot.displaced}
    forgotten = {job for job in books.jobs.values() if job.displaced} - displaced - {task.job for task in tasks}
    require(not forgotten, "a displaced job has regained its rank without a start", forgotten)
    return Scene(books, tasks, holds, displaced).as_it_is()


def _fresh(books, task, snapshot):
    job = task.job
    if older := [other for other in books.tasks_of(job) if not other.stopping]:
        return older[0]._replace(id=task.id, group=task.group, rank=task.rank, node=task.node, devices=task.devices)
    flavors = {
        group: books.nodes[node].flavor or "" for _, name, group, _, node, *_ in snapshot.tasks if name == job.name
    }
    label = hardware.required_label(job)
    task = task._replace(
        flavors=tuple(flavors.items()), domain=hardware.domain_of(books, label, task.node) if label else ()
    )
    own = books.reservations.get(job)
    promised = books.now if own is None or own.start_by is None else min(own.start_by, books.now)
    return task._replace(end=books.now + job.time_limit, promised_end=promised + job.time_limit)


def clearing_of(scene, clearance):
    books, by_id = scene.books, {task.id: task for task in scene.tasks}
    return Clearing(
        scene,
        books.jobs[clearance.job],
        clearance.counts,
        clearance.flavors,
        clearance.placement,
        clearance.start_by,
        [Victim(books.jobs[name], None if task is None else by_id[task]) for name, task, _ in clearance.victims],
        [rule for _, _, rule in clearance.victims],
        by_id.keys() - books.tasks.keys(),
    ).as_it_was()

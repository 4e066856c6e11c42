"""Growth, partial admission, gangs, reclaim, required nodes, drain and `resize`: on Kafka, with real processes.

The tests share two nodes of 4 GPUs and 8 CPUs. Events and decisions pass through a client that is not ours.
"""

import json
import sys
import uuid
from pathlib import Path

import pytest

from tests.end_to_end.onlooker import Onlooker
from tests.running import Site, is_alive
from tests.waiting import wait_until

PROGRAM = [sys.executable, "-I", "-S", str(Path(__file__).with_name("gpu_user.py"))]
ON_N1, ON_N2 = {"host": "n1"}, {"host": "n2"}


class Scene:
    """One test's jobs and queues."""

    def __init__(self, site, onlooker, folder):
        self.site = site
        self._onlooker = onlooker
        self._folder = folder
        self._first = len(onlooker.read())
        self._jobs, self._queues = [], []

    def send(self, type, **fields):
        answer = self._onlooker.send(type, **fields)
        assert answer["type"] == "accept", answer

    def queue(self, name, **fields):
        self.send("queue.set", queue=name, **fields)
        self._queues.append(name)

    def submit(self, job, gpu=1, cpu=0, lingers=False, **fields):
        if lingers:
            (self._folder / f"{job}.linger").touch()
        resources = {name: amount for name, amount in {"gpu": gpu, "cpu": cpu}.items() if amount}
        run = {"command": PROGRAM, "workdir": str(self._folder)}
        self.send("job.submitted", job=job, resources=resources, run=run, grace=120, **fields)
        self._jobs.append(job)

    def start(self, job, tasks=None, **fields):
        self.submit(job, **fields)
        return self.await_size(job, tasks or fields.get("count", 1))

    def end(self, job):
        (self._folder / f"{job}.done").touch()

    def await_signal(self, job):
        wait_until((self._folder / f"{job}.stopping").exists, f"SIGTERM for {job}")

    def let_go(self, job):
        (self._folder / f"{job}.linger").unlink()

    def tasks(self, job):
        """What its live processes say of themselves, by rank."""
        states = (json.loads(path.read_text()) for path in self._folder.glob(f"{job}.*.json"))
        return sorted((state for state in states if is_alive(state["pid"])), key=lambda state: state["rank"])

    def pids(self, job):
        return [task["pid"] for task in self.tasks(job)]

    def await_size(self, job, size):
        """Until it has this many processes, and each of them has read that size. Returns their pids."""
        wait_until(lambda: [task["size"] for task in self.tasks(job)] == [size] * size, f"{size} tasks of {job}")
        return self.pids(job)

    def decisions(self, type=None, job=None):
        self._onlooker.catch_up()
        every = self._onlooker.read()[self._first :]
        return [each for each in every if type in (None, each["type"]) and job in (None, each.get("job"))]

    def evictions(self):
        return [(each["job"], each["for"], each["reason"]) for each in self.decisions("preempt")]

    def usage_of(self, queue):
        (row,) = (row for row in self.site.json("queues", "--json") if row["queue"] == queue)
        return row["usage"]

    def clear(self):
        for path in self._folder.glob("*.linger"):
            path.unlink()
        for job in self._jobs:
            self._onlooker.send("job.cancelled", job=job)  # One that has finished is rejected.
        wait_until(lambda: {each["job"] for each in self.decisions("finish")} == set(self._jobs), "every job's end")
        for queue in self._queues:
            self.send("queue.removed", queue=queue)
        assert [pid for job in self._jobs for pid in self.pids(job)] == []


@pytest.fixture(scope="module")
def shared(kafka_address, tmp_path_factory):
    folder = tmp_path_factory.mktemp("behaviours")
    with Site(folder, kafka_address, f"test-{uuid.uuid4().hex[:12]}") as site:
        site.scheduler()
        n1, _ = (site.executor(node, "--resources", "gpu=4", "--label", f"host={node}") for node in ("n1", "n2"))
        onlooker = Onlooker(kafka_address, site.cluster)
        yield site, onlooker, n1
        onlooker.close()
        assert site.json("replay", "verify", "--json")["ok"]
        assert list(folder.rglob("*.sizes/*")) == []


@pytest.fixture
def scene(shared, tmp_path):
    """Whatever a test does, no GPU is given out twice, and no two processes hold one at once."""
    site, onlooker, _ = shared
    yield (scene := Scene(site, onlooker, tmp_path))
    scene.clear()
    assert list(tmp_path.glob("*.overcommitted")) == []
    assert onlooker.gpus_given_twice() == []


def test_an_elastic_job_grows_when_its_neighbour_ends_and_keeps_its_processes(scene):
    scene.start("short", elastic=True, count=2, min_count=1, selector=ON_N1)
    before = scene.start("long", tasks=2, elastic=True, count=4, min_count=2, selector=ON_N1)
    scene.end("short")
    assert scene.await_size("long", 4)[:2] == before
    resizes = scene.decisions("resize", "long")
    assert {(each["reason"], each["attempt"]) for each in resizes} == {("growth", 1)}
    assert [task["rank"] for each in resizes for task in each["start"]] == [2, 3]
    assert (resizes[-1]["counts"], len(scene.decisions("admit", "long"))) == ({"main": 4}, 1)


def test_freed_room_goes_to_a_new_job_before_growth(scene):
    scene.start("short", gpu=2, selector=ON_N1)
    before = scene.start("long", tasks=2, elastic=True, count=4, min_count=2, selector=ON_N1)
    scene.submit("newcomer", gpu=2, selector=ON_N1)
    scene.end("short")
    scene.await_size("newcomer", 1)
    assert scene.decisions("admit", "newcomer")[0]["step"] == scene.decisions("finish", "short")[0]["step"]
    assert (scene.decisions("resize"), scene.pids("long")) == ([], before)
    scene.end("newcomer")
    assert scene.await_size("long", 4)[:2] == before


def test_a_job_evicts_for_the_size_that_it_is_admitted_with_and_is_charged_that_size(scene):
    small = {"gpu": 0, "cpu": 1, "queue": "team"}
    scene.queue("team", limit={"cpu": 9})
    vital = scene.start("vital", priority=10, count=6, **small)
    filler = scene.start("filler", count=3, **small)
    scene.start("wide", tasks=3, priority=5, count=9, min_count=2, **small)
    assert scene.evictions() == [("filler", "wide", "higher_priority")]
    assert scene.decisions("preempt")[0]["for_figures"]["size"] == {"cpu": 3}
    assert [each["counts"] for each in scene.decisions("admit", "wide")] == [{"main": 3}]
    assert (scene.pids("vital"), any(map(is_alive, filler))) == (vital, False)
    assert scene.usage_of("team") == {"cpu": 9}


def test_a_gang_is_evicted_whole_and_only_for_a_job_that_then_fits_on_real_nodes(scene):
    scene.start("serve-1", gpu=2, priority=10, selector=ON_N1)
    scene.start("serve-2", gpu=2, priority=10, selector=ON_N2)
    train = scene.start("train", gpu=2, count=2, lingers=True)
    scene.submit("tall", gpu=4, priority=5)
    assert (scene.evictions(), scene.pids("train")) == ([], train)
    scene.send("job.cancelled", job="tall")

    scene.submit("urgent", count=2, priority=5, selector=ON_N1)
    scene.await_signal("train")
    assert scene.evictions() == [("train", "urgent", "higher_priority")]
    assert sorted(task["node"] for task in scene.decisions("preempt")[0]["stop"]) == ["n1", "n2"]
    assert scene.decisions("admit", "urgent") == []
    scene.let_go("train")
    scene.await_size("urgent", 2)
    wait_until(lambda: not any(map(is_alive, train)), "the end of the whole gang")
    assert (len(scene.decisions("admit", "train")), scene.tasks("train")) == (1, [])  # Half of it would fit.

    scene.end("urgent")
    scene.await_size("train", 2)
    assert [task["attempt"] for task in scene.tasks("train")] == [2, 2]


def test_a_queue_reclaims_its_quota_by_whole_jobs_and_no_more(scene):
    for queue in "vision", "speech":
        scene.queue(queue, quota={"gpu": 4})
    scene.start("decode", queue="vision", gpu=0, cpu=6, count=2)
    speech = [scene.start(f"speech-{n}", queue="speech", gpu=2, cpu=0.5, lingers=True) for n in range(4)]
    scene.submit("vision-0", queue="vision", gpu=2, cpu=0.5)
    scene.await_signal("speech-3")
    for name in "vision-1", "vision-2":  # The first victim is still stopping.
        scene.submit(name, queue="vision", gpu=2, cpu=0.5)
    for victim in "speech-3", "speech-2":
        scene.await_signal(victim)
        scene.let_go(victim)
    for name in "vision-0", "vision-1":
        scene.await_size(name, 1)

    assert scene.evictions() == [("speech-3", "vision-0", "reclaim"), ("speech-2", "vision-1", "reclaim")]
    compared = [(each["figures"], each["for_figures"]) for each in scene.decisions("preempt")]
    assert [(own["usage"]["gpu"], own["entitled"], other["entitled"]) for own, other in compared] == [
        (8, False, True),
        (6, False, True),
    ]
    assert [scene.pids(f"speech-{n}") for n in range(4)] == [speech[0], speech[1], [], []]
    assert (scene.decisions("admit", "vision-2"), scene.usage_of("vision")["gpu"]) == ([], 4)


def test_jobs_that_require_a_node_reserve_it_together_make_room_and_start_first(scene, shared):
    *_, executor_of_n1 = shared
    scene.queue("system", allow_required_node=True)
    scene.queue("research")
    scene.queue("tools", order="greedy")
    batch = scene.start("batch", gpu=4, selector=ON_N1, time_limit="1h", lingers=True)
    long = scene.start("long", gpu=4, selector=ON_N2, time_limit="2h")
    scene.submit("waiter", queue="research", gpu=4)
    for agent in "burn-in", "probe":
        scene.submit(agent, queue="system", gpu=2, required_node="n1")
    scene.submit("small", queue="tools", gpu=0, cpu=1, selector=ON_N1)
    scene.await_signal("batch")
    executor_of_n1.expect('"job": "probe", "resources": {"gpu": 2}')
    assert [each["job"] for each in scene.decisions("admit")] == ["batch", "long"]
    scene.let_go("batch")
    for job in "burn-in", "probe", "small":
        scene.await_size(job, 1)

    assert scene.evictions() == [("batch", "burn-in", "required_node")]
    assert [each["job"] for each in scene.decisions("admit")[2:]] == ["burn-in", "probe", "small"]
    reserved = {job: [list(each["nodes"]) for each in scene.decisions("reserve", job)] for job in ("burn-in", "probe")}
    assert reserved == {"burn-in": [["n1"]], "probe": [["n1"]]}
    waiter = scene.decisions("reserve", "waiter")
    assert (list(waiter[0]["nodes"]), list(waiter[-1]["nodes"])) == (["n1"], ["n2"])
    assert (scene.tasks("probe")[0]["node"], any(map(is_alive, batch)), scene.pids("long")) == ("n1", False, long)
    assert [row["reserved_for"] for row in scene.site.json("nodes", "--json") if row["node"] == "n1"] == [[]]


def test_a_drain_shrinks_an_elastic_job_and_moves_another(scene):
    scene.start("rigid", gpu=0, cpu=1)
    (drained,) = (task["node"] for task in scene.tasks("rigid"))
    scene.start("stretchy", elastic=True, count=8, min_count=2)
    staying = [task["pid"] for task in scene.tasks("stretchy") if task["node"] != drained]
    try:
        scene.site.run("node", "drain", drained, "--reason", "a fan")
        assert scene.await_size("stretchy", 4) == staying  # On their node, nothing starts or stops for this job.
        wait_until(lambda: [task["attempt"] for task in scene.tasks("rigid")] == [2], "the second attempt")
        assert scene.tasks("rigid")[0]["node"] != drained
        told = [(each["type"], each["job"]) for each in scene.decisions() if each["reason"] == "node_drained"]
        assert sorted(told) == [("resize", "stretchy"), ("stop", "rigid")]
    finally:
        scene.site.run("node", "uncordon", drained)
    assert set(staying) < set(scene.await_size("stretchy", 8))
    assert [task["rank"] for task in scene.tasks("stretchy")] == list(range(8))


def test_the_resize_command_grows_a_job_onto_another_node_and_shrinks_it(scene):
    first = scene.start("sized", gpu=4, elastic=True)
    scene.site.run("resize", "sized", 2)
    both = scene.await_size("sized", 2)
    assert (both[:1], {task["node"] for task in scene.tasks("sized")}) == (first, {"n1", "n2"})
    scene.site.run("resize", "sized", 1)
    assert scene.await_size("sized", 1) == first
    assert [each["reason"] for each in scene.decisions("resize")] == ["growth", "count_lowered"]
    scene.end("sized")
    assert scene.site.json("wait", "sized", "--json")["outcome"] == "succeeded"

"""`resize`, and how `submit --wait`, `wait` and `logs` go through resizes and evictions."""

import pytest

pytestmark = pytest.mark.parametrize("live", ["sqlite"], indirect=True)

UNTIL_TOLD = "echo task $MOORAGE_RANK of $MOORAGE_COUNT; until [ -e done ]; do sleep 0.05; done"


def test_the_output_of_tasks_that_growth_starts_is_shown_too(live, tmp_path):
    options = "--name", "grows", "--elastic", "--cpu", "100m", "--workdir", tmp_path, "--wait"
    waiter = live.start("submit", *options, "sh", "-c", UNTIL_TOLD).expect("task 0 of 1\n")
    follower = live.start("logs", "grows", "--follow", "--rank", 2)
    live.run("resize", "grows", 3)
    waiter.expect("[1] task 1 of 3").expect("[2] task 2 of 3").expect("grows grows to 3 tasks, 2 more on n1 (growth)")
    follower.expect("task 2 of 3")
    live.run("resize", "grows", 2)
    waiter.expect("grows shrinks to 2 tasks, 1 fewer on n1 (count_lowered)")
    (tmp_path / "done").touch()
    assert (waiter.wait(), follower.wait(), follower.stdout) == (0, 0, "task 2 of 3\n")
    assert live.run("logs", "grows").stdout == "[0] task 0 of 1\n[1] task 1 of 3\n[2] task 2 of 3\n"
    assert "main (ranks 0 to 2)" in live.run("logs", "grows", "--rank", 3, status=1).stderr


def test_an_eviction_is_told_and_is_no_end(live, tmp_path):
    script = "printf 'attempt %s' $MOORAGE_ATTEMPT; [ $MOORAGE_ATTEMPT = 2 ] || exec sleep 600; exit 4"
    waiter = live.start("submit", "--name", "low", "--gpu", 4, "--wait", "sh", "-c", script).expect("attempt 1")
    follower, other = live.start("logs", "low", "--follow").expect("attempt 1"), live.start("wait", "low")
    live.client.submit(UNTIL_TOLD, name="high", priority=1, resources={"gpu": 1}, workdir=tmp_path)
    for watcher in waiter, follower:
        watcher.expect("low was evicted for high (higher_priority), and waits again")
    live.await_decision("high", "running")
    assert live.run("logs", "low").stdout == "attempt 1"
    (tmp_path / "done").touch()
    assert (waiter.wait(), other.wait(), follower.wait()) == (4, 4, 0)
    assert follower.stdout == "attempt 1\nattempt 2"
    assert "low starts again, as attempt 2" in waiter.stderr
    evicted = "evicts 1 task on n1 for high, then it waits again (higher_priority); priority 0 against 1"
    assert evicted in live.run("decisions", "--job", "low").stdout


def test_a_number_resizes_a_jobs_only_group_and_several_groups_must_be_named(live):
    def full_size(name):
        (row,) = (row for row in live.json("jobs", "--json") if row["job"] == name)
        return row["full_counts"]

    live.client.submit("true", name="one", held=True, groups=[{"name": "worker"}])
    live.client.submit("true", name="two", held=True, groups=[{"name": "head"}, {"name": "worker"}])
    live.run("resize", "one", 3)
    assert "has the groups head, worker; name those" in live.run("resize", "two", 3, status=2).stderr
    live.run("resize", "two", "head=2", "worker=5")
    assert (full_size("one"), full_size("two")) == ({"worker": 3}, {"head": 2, "worker": 5})


def test_what_cannot_be_resized_is_refused_with_the_cause(live):
    rigid = live.client.submit("sleep 600", name="rigid")
    live.client.submit("true", name="least", held=True, count=4, min_count=3)
    live.await_decision("rigid", "running")
    assert "elastic" in live.run("resize", "rigid", 2, status=1).stderr
    assert "min" in live.run("resize", "least", 2, status=1).stderr
    assert "wroker" in live.run("resize", "least", "wroker=4", status=1).stderr
    assert "not a whole number" in live.run("resize", "least", "many", status=2).stderr
    assert 'no job is named "nobody"' in live.run("resize", "nobody", 2, status=1).stderr
    live.client.cancel(rigid)
    live.finish_of(rigid)
    assert "rigid has finished" in live.run("resize", "rigid", 2, status=1).stderr


def test_a_cooldown_holds_growth_back_until_it_is_lifted(live):
    live.run("policy", "set", "--resize-cooldown", "1h")
    job = live.client.submit("sleep 600", name="cooling", elastic=True)
    live.await_decision("cooling", "running")
    live.client.resize(job, 2)
    assert [line.split()[5] for line in live.run("jobs").stdout.splitlines() if "cooling" in line] == ["1/2"]
    live.run("policy", "set", "--resize-cooldown", "0")
    assert live.await_decision("cooling", "resize").counts == {"main": 2}
    live.client.cancel(job)

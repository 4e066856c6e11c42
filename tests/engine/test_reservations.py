from tests.simulating import event, job, node, queue, simulate, verify

BUSY = [node("n", cpu=4), job("busy", cpu=3, time_limit=100)]


def changes(run):
    return [(d["time"], d["job"], d.get("start_by", d["reason"])) for d in run.decisions if "reserve" in d["type"]]


def test_a_job_ahead_takes_the_reservation_over():
    events = [queue("default", preempt="never"), *BUSY, job("low", 1, cpu=4), job("high", 2, cpu=4, priority=1)]
    run = simulate(events, until=2)
    assert changes(run) == [(1, "low", 100), (2, "low", "taken_over"), (2, "high", 100)]


def test_a_job_that_outranks_the_holder_is_not_bound_and_the_reservation_moves():
    run = simulate([*BUSY, job("low", 1, cpu=4), job("high", 2, cpu=1, priority=1, time_limit=500)], until=2)
    assert run.starts() == {"busy": 0, "high": 2}
    assert changes(run) == [(1, "low", 100), (2, "low", 502)]


def test_a_hold_ends_the_reservation_and_frees_its_room():
    run = simulate(
        [*BUSY, job("big", 1, cpu=4), job("small", cpu=1), event("job.updated", 5, job="big", held=True)], until=5
    )
    assert changes(run) == [(1, "big", 100), (5, "big", "held")]
    assert run.starts()["small"] == 5


def test_a_reservation_moves_up_when_a_job_ends_early():
    events = [node("n", cpu=4), job("a", cpu=2, time_limit=100), job("b", cpu=2, time_limit=500, duration=10)]
    assert changes(simulate([*events, job("big", 1, cpu=4)])) == [(1, "big", 500), (10, "big", 100)]


def test_a_job_that_ends_exactly_at_the_promised_start_may_backfill():
    run = simulate(
        [*BUSY, job("big", 1, cpu=4), job("over", 10, cpu=1, time_limit=90.001), job("exact", cpu=1, time_limit=90)]
    )
    assert (run.starts()["exact"], run.starts()["big"]) == (10, 100)
    assert "over" not in run.starts()


def test_backfill_finds_the_short_job_behind_thousands_of_long_ones():
    long_jobs = [job(f"long-{n}", cpu=1, time_limit=200 + n) for n in range(3000)]
    run = simulate([*BUSY, job("big", 1, cpu=4), *long_jobs, job("short", cpu=1, time_limit=5)], until=1)
    assert set(run.starts()) == {"busy", "short"}


def test_room_under_a_limit_is_reserved_too():
    events = [
        node("a", cpu=4),
        node("b", cpu=4),
        queue("default", limit={"cpu": 4}),
        job("busy", cpu=3, time_limit=100),
    ]
    run = simulate([*events, job("big", 1, cpu=4, duration=10), job("long", cpu=1)])
    assert run.starts() == {"busy": 0, "big": 100, "long": 110}


def test_no_node_is_drained_for_a_job_that_a_limit_keeps_out():
    events = [node("n", cpu=8), queue("team", limit={"cpu": 4}), job("busy", queue="team", cpu=3)]
    run = simulate([*events, job("big", 1, queue="team", cpu=4), job("outsider", 400, cpu=5)])
    assert [(d["time"], d["nodes"], d["start_by"]) for d in run.of("reserve")] == [(301, {}, None)]
    assert run.starts()["outsider"] == 400


def test_an_open_ended_reservation_takes_the_nodes_with_the_least_left_to_drain():
    events = [node(name, labels={"host": name}, gpu=8) for name in "abc"]
    events += [job(name, gpu=gpus, selector={"host": name}) for name, gpus in (("a", 7), ("b", 1), ("c", 3))]
    (reserve,) = simulate([*events, job("big", 1, count=2, gpu=8)]).of("reserve")
    assert reserve["nodes"] == {"b": {"gpu": 8}, "c": {"gpu": 8}}


def test_an_open_ended_reservation_leaves_other_resources_of_its_node_free():
    run = simulate(
        [node("n", cpu=8, gpu=2), job("busy", gpu=1), job("big", gpu=2), job("cpu", 400, cpu=8), job("gpu", gpu=1)]
    )
    assert run.starts() == {"busy": 0, "cpu": 400}


def test_a_node_that_leaves_and_returns_within_a_step_keeps_its_reservation_unannounced():
    events = [node("a", cpu=2), node("b", cpu=2), job("busy", cpu=2, time_limit=100), job("gang", 1, count=2, cpu=2)]
    run = simulate([*events, event("node.removed", 5, node="b"), node("b", cpu=2), job("long", 6, cpu=2)])
    assert changes(run)[0] == (1, "gang", 100)
    assert len(run.of("reserve", "gang")) == 1
    assert run.starts() == {"busy": 0, "gang": 100}


def test_a_job_that_takes_over_and_starts_at_once_never_held_a_reservation():
    events = [*BUSY, job("older", 1, cpu=1, held=True), job("big", 2, cpu=4)]
    run = simulate([*events, event("job.updated", 5, job="older", held=False)], until=5)
    assert (run.of("admit", "older")[0]["reason"], run.of("reserve", "older")) == ("fits", [])


def test_a_row_of_reservations_closes_up_when_a_job_ends_early():
    events = [node("n", cpu=4), job("busy", cpu=2, time_limit=1000, duration=50), job("other", cpu=2, time_limit=100)]
    for number in range(30):
        events += [queue(f"q{number}", 1 + number), job(f"j{number}", queue=f"q{number}", cpu=4, time_limit=100)]
    moves = [(job, start_by) for time, job, start_by in changes(simulate(events, until=50)) if time == 50]
    assert sorted(start_by for _, start_by in moves) == [100 * number for number in range(1, 31)]


def test_a_reservation_of_a_huge_fractional_sum_verifies():
    events = [node("n", memory="20Ti"), job("a", resources={"memory": "10Ti"}, time_limit=10)]
    run = simulate([*events, job("b", 1, count=23, resources={"memory": "0.7Ti"})])
    assert run.of("reserve")
    assert verify(run.journal)["first_difference"] is None

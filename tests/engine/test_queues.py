from tests.simulating import event, job, node, queue, simulate


def test_weights_divide_the_room_whoever_asked_first():
    events = [queue("light"), queue("heavy", weight=3)]
    events += [job(f"{name}-{n}", queue=name, cpu=1) for name in ("light", "heavy") for n in range(8)]
    started = simulate([*events, node("n", 1, cpu=8)], until=1).starts()
    assert set(started) == {"light-0", "light-1", *(f"heavy-{n}" for n in range(6))}


def test_siblings_are_compared_from_the_top_down():
    events = [queue("dept"), queue("a", parent="dept"), queue("b", parent="dept"), queue("solo")]
    events += [job(f"{name}-{n}", queue=name, cpu=1) for name in ("a", "b", "solo") for n in range(8)]
    started = simulate([*events, node("n", 1, cpu=8)], until=1).starts()
    assert set(started) == {"a-0", "a-1", "b-0", "b-1", *(f"solo-{n}" for n in range(4))}


def test_a_share_is_that_of_the_resource_which_the_queue_uses_most():
    events = [
        node("n", cpu=100, gpu=4),
        queue("a", preempt="never"),
        queue("b"),
        job("gpus", queue="a", gpu=3),
        job("cpus", queue="b", cpu=50),
    ]
    run = simulate([*events, job("next-a", 1, queue="a", gpu=1, priority=9), job("next-b", queue="b", gpu=1)], until=1)
    assert set(run.starts()) == {"gpus", "cpus", "next-b"}


def test_the_limit_of_a_parent_binds_its_children_together():
    events = [node("n", cpu=8), queue("dept", limit={"cpu": 4}), queue("a", parent="dept"), queue("b", parent="dept")]
    run = simulate([*events, job("one", queue="a", cpu=3, duration=50), job("two", 1, queue="b", cpu=3)])
    assert run.starts() == {"one": 0, "two": 50}


def test_lowering_a_limit_evicts_nobody():
    events = [
        node("n", cpu=8),
        job("big", cpu=6, duration=50),
        queue("default", 1, limit={"cpu": 2}),
        job("next", cpu=1),
    ]
    run = simulate(events)
    assert (run.starts(), run.of("stop")) == ({"big": 0, "next": 50}, [])


def test_usage_moves_with_a_queue_to_its_new_parent():
    events = [node("n", cpu=8), queue("dept", limit={"cpu": 4}), queue("a", parent="dept"), queue("b")]
    events += [
        job("in-b", queue="b", cpu=4),
        queue("b", 1, parent="dept"),
        job("in-a", 2, queue="a", cpu=1),
        queue("b", 9),
    ]
    assert simulate(events).starts() == {"in-b": 0, "in-a": 9}


def test_a_job_is_parked_while_its_queue_has_children():
    events = [node("n", cpu=1), queue("dept"), queue("a", parent="dept"), job("j", queue="dept")]
    assert simulate([*events, event("queue.removed", 5, queue="a")]).starts() == {"j": 5}


def test_an_impossible_change_to_the_tree_is_rejected():
    events = [node("n", cpu=1), queue("top"), queue("leaf", parent="top"), job("j", queue="leaf")]
    events += [queue("x", 1, parent="nowhere"), queue("x", parent="leaf"), queue("top", parent="leaf")]
    events += [queue("top", parent="top"), event("queue.removed", queue="top"), event("queue.removed", queue="leaf")]
    reasons = [decision["reason"] for decision in simulate(events).of("reject")]
    assert reasons == ["unknown_queue", "queue_in_use", "queue_cycle", "queue_cycle", "queue_in_use", "queue_in_use"]


def test_the_tree_has_a_limit_on_its_depth():
    events = [queue("q1"), *(queue(f"q{n}", parent=f"q{n - 1}") for n in range(2, 18))]
    assert [(d["reason"], d["source"]["line"]) for d in simulate(events).of("reject")] == [("too_large", 17)]


def test_a_rejected_id_is_answered_only_once_too():
    run = simulate([job("a", id="x", count=0), job("a", id="x", count=0), job("a", id="x")])
    assert [decision["type"] for decision in run.decisions] == ["reject"]

from tests.simulating import event, job, node, queue, simulate, verify


def rejections(run):
    return [(each["job"], each["reason"], each["message"]) for each in run.of("reject")]


def test_a_submission_that_breaks_a_term_of_its_queue_or_an_ancestor_is_rejected():
    run = simulate(
        [
            node("n", cpu=8),
            queue("lab", users=["ada", "bo"], max_priority=5, max_time_limit="1h"),
            queue("team", parent="lab", users=["ada", "cy"], max_priority=9, max_time_limit="30m"),
            job("fine", cpu=1, queue="team", user="ada", priority=5, time_limit="30m"),
            job("of-bo", cpu=1, queue="team", user="bo"),
            job("of-cy", cpu=1, queue="team", user="cy"),
            job("of-nobody", cpu=1, queue="team"),
            job("urgent", cpu=1, queue="team", user="ada", priority=6),
            job("long", cpu=1, queue="team", user="ada", time_limit=1801),
        ]
    )
    assert list(run.starts()) == ["fine"]
    assert rejections(run) == [
        ("of-bo", "user_not_allowed", 'the queue "team" is only for its users, and "bo" is not among them'),
        ("of-cy", "user_not_allowed", 'the queue "lab" is only for its users, and "cy" is not among them'),
        ("of-nobody", "user_not_allowed", 'the queue "team" is only for its users, and the job has no user'),
        ("urgent", "exceeds_max_priority", 'the priority 6 is above the max_priority 5 of "lab"'),
        ("long", "exceeds_max_time_limit", 'the time limit of 1801 s is above the max_time_limit of "team", 1800 s'),
    ]


def test_a_job_without_a_time_limit_gets_the_nearest_default_but_never_more_than_the_maximum():
    run = simulate(
        [
            node("n", cpu=8),
            queue("lab", default_time_limit=100),
            queue("inherits", parent="lab"),
            queue("own", parent="lab", default_time_limit=200),
            queue("capped", parent="lab", max_time_limit=50),
            queue("only-max", max_time_limit=300),
            *(job(name, cpu=1, queue=name) for name in ("inherits", "own", "capped", "only-max")),
            job("named", cpu=1, queue="own", time_limit=400),
        ]
    )
    ends = {each["job"]: each["time"] for each in run.of("stop")}
    assert ends == {"inherits": 100, "own": 200, "capped": 50, "only-max": 300, "named": 400}


def test_an_update_cannot_pass_a_maximum():
    run = simulate(
        [
            node("n", cpu=1),
            queue("default", max_priority=1, max_time_limit=60),
            job("a", cpu=1, time_limit=10),
            event("job.updated", 1, job="a", priority=2),
            event("job.updated", 2, job="a", time_limit=61),
            event("job.updated", 3, job="a", time_limit=60, priority=1),
        ]
    )
    assert [reason for _, reason, _ in rejections(run)] == ["exceeds_max_priority", "exceeds_max_time_limit"]
    assert run.times("stop") == [60]


def test_submitting_before_the_queue_exists_gets_round_no_term():
    events = [
        node("n", cpu=8),
        job("stranger", cpu=1, queue="q", user="bo"),
        job("urgent", cpu=1, queue="q", user="ada", priority=9, time_limit=999),
        job("endless", cpu=1, queue="q", user="ada"),
        queue("q", 10, users=["ada"], max_priority=0, max_time_limit=100),
        event("job.updated", 20, job="urgent", priority=0),
        event("job.updated", 30, job="urgent", time_limit=50),
        queue("q", 40, max_time_limit=100),
    ]
    run = simulate(events)
    assert run.starts() == {"endless": 10, "urgent": 30, "stranger": 40}
    assert {each["job"]: each["time"] for each in run.of("stop")} == {"urgent": 80, "endless": 110, "stranger": 140}
    assert verify(run.journal)["ok"]


def test_new_terms_take_a_reservation_away_and_leave_a_job_that_has_started():
    run = simulate(
        [
            node("n", cpu=1),
            job("started", cpu=1, user="bo", time_limit=100, duration=20),
            job("holder", 1, cpu=1, user="bo"),
            queue("default", 2, users=["ada"]),
            job("urgent", 3, cpu=1, user="ada", priority=1, duration=5),
        ]
    )
    assert [(each["time"], each["reason"]) for each in run.of("unreserve", "holder")] == [(2, "user_not_allowed")]
    assert run.times("admit", "started") == [0, 8]
    assert run.times("admit", "holder") == []
    assert verify(run.journal)["ok"]

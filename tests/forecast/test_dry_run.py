import os
from collections import Counter

from moorage_engine.waiting import why_it_waits
from moorage_views.copies import and_undo
from tests.engine.histories import history
from tests.forecast.scenes import Scene
from tests.simulating import job, node, queue

SEEDS = range(*map(int, os.environ.get("MOORAGE_TEST_SEEDS", "16").split(":")))


def what_happens(scene, submission):
    """In the terms of a dry run, from the decisions of the scheduler that has run all along."""
    decisions = scene.decide([submission])
    own = {decision["type"]: decision for decision in decisions if decision.get("job") == submission["job"]}
    if "reject" in own:
        return {"outcome": "rejected", "reason": own["reject"]["reason"], "message": own["reject"]["message"]}
    stops = [(decision["type"], decision["job"], decision["reason"]) for decision in decisions if decision.get("stop")]
    if admit := own.get("admit"):
        started = [task for kind in ("admit", "resize") for task in own.get(kind, {}).get("start", ())]
        nodes = Counter(task["node"] for task in started)
        return {"outcome": "starts", "reason": admit["reason"], "nodes": nodes, "stops": stops}
    reserve = own.get("reserve", {})
    reason = why_it_waits(scene.simulation.decider.engine.index, scene.state.jobs[submission["job"]])
    return {"reason": reason, "start_by": reserve.get("start_by"), "stops": stops} | (
        {"outcome": "makes_room", "counts": reserve["counts"]} if reserve.get("claim") else {}
    )


def test_it_says_what_then_happens_on_random_histories():
    seen = Counter()
    for seed in SEEDS:
        events = [{key: value for key, value in event.items() if key != "id"} for event in history(seed)]
        # Each event gets a step of its own.
        events = [event | {"time": event.get("time", 0) + place / 100} for place, event in enumerate(events)]
        scene = Scene(events)
        for event in [event for event in events if event["type"] == "job.submitted"][seed % 3 :: 3]:
            scene.go_on(event["time"] - 0.005)
            said, happened = scene.dry_run(event), and_undo(lambda: what_happens(scene, event))  # noqa: B023
            kinds = ("preempt", said["evicted"]), ("resize", said["shrunk"])
            said["stops"] = sorted([kind, each["job"], each["reason"]] for kind, some in kinds for each in some)
            happened["stops"] = sorted(happened.get("stops", ()))
            assert {key: said[key] for key in happened} == happened, f"seed {seed}, {event['job']}"
            assert "outcome" in happened or said["outcome"] in ("waits", "parked")
            seen.update([said["outcome"], *(key for key in ("evicted", "shrunk", "start_by") if said[key])])
    assert seen.keys() >= {"starts", "makes_room", "waits", "parked", "evicted", "shrunk", "start_by"}, seen


def test_it_names_the_size_the_place_and_the_victims():
    elastic = job("elastic", gpu=1, count=4, min_count=1, elastic=True, user="ann")
    scene = Scene([node("n1", gpu=4), node("n2", gpu=2), elastic, job("rigid", gpu=2, grace=45)], until=10)
    said = scene.dry_run(job("new", gpu=1, count=5, min_count=2, priority=1))
    assert (said["outcome"], said["counts"], said["start_by"]) == ("makes_room", {"main": 5}, 55)
    assert sum(said["nodes"].values()) == 5
    assert [(each["job"], each["for"], each["counts"]) for each in said["evicted"]] == [("rigid", "new", None)]
    assert [(each["job"], each["user"], each["counts"]) for each in said["shrunk"]] == [("elastic", "ann", {"main": 1})]
    assert said["summary"] == [
        "It would make room for 5 tasks on n1 and n2, and start by 00:00:55 UTC (in 45s).",
        "That would evict rigid, and shrink elastic.",
    ]


def test_it_says_why_a_job_would_wait_in_the_words_of_explain():
    scene = Scene([node("n1", gpu=4), job("holder", gpu=3, time_limit="1h")], until=600)
    said = scene.dry_run(job("new", gpu=2))
    assert said["summary"][0].startswith("It would wait, because ")
    assert (said["outcome"], said["reason"], said["start_by"], said["nodes"]) == ("waits", "no_room", 3600, {"n1": 1})
    assert [each["job"] for each in said["blocked_by"] if each["kind"] == "holder"] == ["holder"]
    assert "holder" in " ".join(said["summary"])
    assert scene.dry_run(job("new", gpu=5))["summary"][0].startswith("It would be parked, because ")
    assert scene.dry_run(job("new", gpu=1, count=3, min_count=1))["summary"] == [
        "It would start now, with 1 of its 3 tasks on n1.",
        "Nobody would be evicted.",
    ]


def test_what_was_due_anyway_is_not_laid_to_the_job():
    scene = Scene(
        [node("n1", gpu=1), queue("default", min_runtime=5), job("a", gpu=1), job("b", 1, gpu=1, priority=1)], 2
    )
    scene.now = 6000  # No scheduler has run since b could evict a.
    said = scene.dry_run(job("new", gpu=1))
    assert (said["outcome"], said["evicted"]) == ("waits", [])


def test_the_intake_and_the_engine_both_reject():
    scene = Scene([node("n1", gpu=1), job("a", gpu=1)])
    answers = [scene.dry_run(event) for event in (job("a", gpu=1), job("b", gpu=1, prority=1))]
    assert [(said["outcome"], said["reason"]) for said in answers] == [
        ("rejected", "name_in_use"),
        ("rejected", "unknown_field"),
    ]

"""What the page reads, on the journal of `story.py`."""

import pytest

from moorage_journal.file_log import FileLog
from moorage_schemas import limits
from moorage_views.answers import Answers
from moorage_views.dashboard.overview import beginning, overview
from moorage_views.dashboard.recent import recent_decisions
from tests.dashboard.story import MARKUP, SECRET, START, write_journal
from tests.simulating import job, node, queue


@pytest.fixture
def read(recorded):
    def read(path, **parameters):
        return recorded.http().get(f"/v1/dashboard/{path}", params=parameters).raise_for_status().json()

    return read


@pytest.fixture
async def answers_for(tmp_path):
    logs = []

    def answers_for(events):
        logs.append(FileLog(write_journal(tmp_path / f"journal-{len(logs)}", events)))
        return Answers(logs[-1])

    yield answers_for
    for log in logs:
        await log.close()


def names(page):
    return [row["job"] for row in page["jobs"]]


@pytest.mark.parametrize(
    ("parameters", "expected"),
    [
        ({"q": "seed=1", "at": START + 30}, []),
        ({"q": "seed=1"}, ["speech-2"]),
        ({"q": "SPEECH"}, ["speech-2", "speech-1"]),
        ({"q": "speech note="}, ["speech-2"]),
        ({"q": "bold"}, ["speech-2", MARKUP]),
        ({"q": "u2"}, ["vision-1"]),
        ({"q": "user:u1"}, ["speech-2", "speech-1"]),
        ({"q": "job:held-1"}, []),
        ({"q": '"speech u1"'}, []),
        ({"q": SECRET}, []),
        ({"queue": "lab", "order": "oldest"}, ["speech-1", "speech-2", "vision-1"]),
        ({"state": "finished", "order": "name"}, ["held-10", "vision-1"]),
        ({"state": "stopping", "at": START + 610}, ["speech-2"]),
        ({"q": "held-2", "order": "priority"}, [f"held-{n}" for n in (20, 27, 26, 25, 24, 23, 22, 29, 21, 28)]),
    ],
)
def test_a_search_finds_these_jobs(read, parameters, expected):
    assert names(read("jobs", **parameters)) == expected


def test_pages_have_every_job_once_and_one_past_the_end_is_the_last(read):
    first, second = read("jobs"), read("jobs", page=2)
    assert (len(first["jobs"]), len(set(names(first) + names(second))), first["total"]) == (50, 64, 64)
    assert first["states"] == {"waiting": 59, "running": 3, "stopping": 0, "finished": 2}
    assert read("jobs", page=99) == second


def test_the_map_has_each_gpu_with_its_job_and_a_bar_for_a_node_without_any(read):
    found = read("nodes", at=START + 610)
    assert [name for name, *_ in found["jobs"]] == ["speech-1", "speech-2", "vision-1", MARKUP]
    assert found["nodes"] == [
        ["gpu-1", "ready", "gpu", 8, [[0, 0, [0, 1, 2, 3], 1], [1, 2, [4, 5, 6, 7], 1]], [2], None, []],
        ["gpu-2", "ready", "cpu", 16, [[3, 0, 4]], [], None, []],
        ["gpu-10", "cordoned", "gpu", 4, [], [], None, []],
    ]


@pytest.mark.parametrize(("q", "expected"), [("cordoned", "gpu-10"), ("note=", "gpu-10"), ("job:speech-2", "gpu-1")])
def test_a_search_finds_this_node(read, q, expected):
    assert [name for name, *_ in read("nodes", q=q)["nodes"]] == [expected]


def test_no_read_has_a_jobs_environment(recorded, read):
    (row,) = read("jobs", q="speech-2")["jobs"]
    submitted = read("overview", at=START + 60)["step"] - 1
    details = read("job", uid=row["uid"], submitted=submitted)
    assert details["labels"]["seed"] == 1
    assert SECRET in recorded.http("u1").get("/v1/jobs/speech-2").text
    assert SECRET not in repr([row, details, read("decisions"), read("nodes"), read("node", node="gpu-1")])


@pytest.mark.parametrize(
    ("path", "status", "cause"),
    [
        ("/v1/dashboard/overview?at=step:999999", 422, "no step 999999"),
        ("/v1/dashboard/decisions?at=%ff", 422, "not a moment"),
        ("/v1/dashboard/jobs?page=0", 422, "page"),
        ("/v1/dashboard/jobs?state=asleep", 422, "state"),
        (f"/v1/dashboard/jobs?q={'x' * 501}", 422, "500"),
        (f"/v1/dashboard/nodes?q={'+'.join('abcdefghijklmnopq')}", 422, "17 terms"),
        ("/v1/dashboard/node?node=gone", 404, "no node"),
        ("/v1/dashboard/job?uid=1&submitted=999999", 404, "no submission"),
        ("/static/files.py", 404, "nothing at this path"),
    ],
    ids=range(9),
)
def test_a_bad_request_is_refused_with_its_cause(recorded, path, status, cause):
    response = recorded.http().get(path)
    assert response.status_code == status
    assert cause in response.json()["error"]


async def test_decisions_are_the_last_up_to_the_moment_however_many_steps_they_take(answers_for):
    answers = answers_for([node("n", cpu=1), *(job(f"j{n}", 10 * n, cpu=1, duration=5) for n in range(1, 60))])
    recent = await recent_decisions(answers, "407")
    expected = [(kind, f"j{n}") for n in range(40, 15, -1) for kind in ("finish", "admit")]
    assert [(decision["type"], decision["job"]) for decision in recent["decisions"]] == expected
    assert recent["seq"] == recent["decisions"][0]["seq"]


async def test_the_slider_passes_over_the_decades_between_a_simulations_nodes_and_its_trace(answers_for):
    assert await beginning(answers_for([node("n", cpu=1), job("j", START, cpu=1)]).timeline) == START * 1000
    assert await beginning(answers_for([node("n", cpu=1), job("j", 100, cpu=1)]).timeline) == 0


async def test_a_tree_with_too_many_queues_loses_its_deepest(answers_for, monkeypatch):
    monkeypatch.setattr(limits, "DASHBOARD_QUEUES", 4)
    answers = answers_for([queue("a"), queue("a1", parent="a"), queue("a11", parent="a1"), queue("b")])
    found = await overview(answers, None, 0)
    assert [(row["queue"], row["depth"]) for row in found["queues"]] == [("a", 0), ("a1", 1), ("b", 0), ("default", 0)]
    assert found["queues_left_out"] == 1

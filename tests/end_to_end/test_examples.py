"""Each worked example shows what its comments say."""

import json

import pytest

from tests.running import ROOT


class Story:
    def __init__(self, decisions):
        self.decisions = decisions

    def of(self, type, job=None):
        return [each for each in self.decisions if each["type"] == type and job in (None, each["job"])]

    def sizes(self, job):
        """When it was admitted or resized, and to how many tasks."""
        changes = [each for each in self.decisions if each["type"] in ("admit", "resize") and each["job"] == job]
        return [(each["time"], each["type"], sum(each["counts"].values())) for each in changes]

    def starts(self, job):
        return [admit["time"] for admit in self.of("admit", job)]

    def evictions(self):
        return [(each["time"], each["job"], each["for"], each["reason"]) for each in self.of("preempt")]

    def reserved(self, job):
        return [(reserve["time"], list(reserve["nodes"])) for reserve in self.of("reserve", job)]


@pytest.fixture
def story_of(embedded):
    def simulate(name):
        done = embedded.run("simulate", ROOT / "examples" / f"{name}.yaml", "--decisions", "-")
        story = Story([json.loads(line) for line in done.stdout.splitlines()])
        assert (done.stderr, story.of("reject")) == ("", [])
        assert {each["job"] for each in story.decisions} == {each["job"] for each in story.of("finish")}
        return story

    return simulate


def test_growth(story_of):
    story = story_of("growth")
    assert story.sizes("short") == [(0, "admit", 2)]
    assert story.sizes("long") == [(0, "admit", 2), (600, "resize", 4)]
    assert story.of("finish", "short-2")[0]["step"] == story.of("admit", "newcomer")[0]["step"]
    assert story.sizes("newcomer") == [(3600, "admit", 2)]
    assert story.sizes("long-2") == [(3000, "admit", 2), (3900, "resize", 4)]


def test_partial_admission(story_of):
    story = story_of("partial-admission")
    assert story.evictions() == [(60, "filler", "wide", "higher_priority")]
    assert [(each["claim"], each["counts"]) for each in story.of("reserve", "wide")] == [(True, {"main": 3})]
    assert story.sizes("wide") == [(70, "admit", 3)]
    figures = story.of("admit", "wide")[0]["figures"]
    assert (figures["usage"], figures["size"]) == ({"gpu": 6}, {"gpu": 3})
    assert (story.starts("filler"), story.starts("later")) == ([0, 600], [600])


def test_gangs(story_of):
    story = story_of("gangs")
    assert story.starts("tall") == []
    assert story.evictions() == [(180, "train", "urgent", "higher_priority")]
    assert sorted(task["node"] for task in story.of("preempt")[0]["stop"]) == ["gpu-1", "gpu-2"]
    assert story.sizes("urgent") == [(190, "admit", 2)]
    assert story.sizes("train") == [(0, "admit", 2), (490, "admit", 2)]


def test_reclaim(story_of):
    story = story_of("reclaim")
    assert story.evictions() == [(100, "speech-4", "vision-1", "reclaim"), (110, "speech-3", "vision-2", "reclaim")]
    assert [story.starts(f"vision-{number}") for number in (1, 2, 3)] == [[120], [130], [720]]


def test_required_node(story_of):
    story = story_of("required-node")
    assert story.evictions() == [(100, "batch", "burn-in", "required_node")]
    assert story.reserved("burn-in") == story.reserved("probe") == [(100, ["gpu-1"])]
    assert story.reserved("waiter")[:2] == [(10, ["gpu-1"]), (100, ["gpu-2"])]
    later = [(admit["time"], admit["job"], admit["start"][0]["node"]) for admit in story.of("admit")[2:5]]
    assert later == [(120, "burn-in", "gpu-1"), (120, "probe", "gpu-1"), (120, "small", "gpu-1")]

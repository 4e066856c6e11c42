"""Shared GPUs, bad devices and flavors, from the command line to real processes. The GPUs are only declared."""

import signal

import pytest

from tests.executor.scripted import absent
from tests.executor.test_machine import MODELS, with_nvidia_smi
from tests.running import read_when_written

TELLS_AND_WAITS = (
    'echo "$CUDA_VISIBLE_DEVICES/$MOORAGE_GPU_SHARE" >> $MOORAGE_JOB;until [ -e $MOORAGE_JOB.go ]; do sleep 0.02; done'
)


def given_to(site, name):
    """The devices and the share in the environment of the job's task, which must have run once."""
    (line,) = read_when_written(site.folder / name)
    return line


def submit(site, name, *options):
    site.run("submit", "--name", name, *options, "--", "sh", "-c", TELLS_AND_WAITS)


def finish(site, name):
    (site.folder / f"{name}.go").touch()
    assert site.finish_of(name).outcome == "succeeded"


def test_tasks_share_a_gpu_across_a_restart_of_their_executor(embedded):
    options = "n1", "--resources", "gpu=2", "--bad-devices", 0, "--flavor", "t4"
    visible = {"CUDA_VISIBLE_DEVICES": "6,4"}
    embedded.scheduler()
    executor = embedded.executor(*options, env=visible)
    for name, gpu in ("half", 0.5), ("quarter", "250m"), ("late", 0.5), ("whole", 1):
        submit(embedded, name, "--gpu", gpu, "--flavor", "a100,t4")
    submit(embedded, "none")
    assert [given_to(embedded, name) for name in ("half", "quarter", "none")] == ["4/0.5", "4/0.25", "/0"]

    executor.stop(signal.SIGQUIT)
    embedded.executor(*options, env=visible).expect("task adopted", 3)
    assert embedded.decisions("late", "admit") == []
    finish(embedded, "quarter")
    assert given_to(embedded, "late") == "4/0.5"
    finish(embedded, "half")
    assert embedded.decisions("whole", "admit") == []
    finish(embedded, "late")
    assert given_to(embedded, "whole") == "4/1"
    assert [admit.flavors for admit in embedded.decisions(type="admit")] == [{"main": "t4"}] * 5
    assert given_to(embedded, "half") == "4/0.5"


def test_an_operators_marks_outlive_the_executor_and_leave_the_node_as_it_was(embedded):
    options = "n1", "--resources", "gpu=4", "--label", "rack=7", "--state-dir", embedded.folder / "elsewhere"
    embedded.scheduler()
    executor = embedded.executor(*options)
    embedded.run("submit", "--name", "early", "--wait", "echo", "hi")
    (before,) = embedded.json("nodes", "--json")
    embedded.run("node", "mark-bad", "n1", "0,1")
    embedded.run("node", "mark-bad", "n1", 3)
    (after,) = embedded.json("nodes", "--json")
    kept = "labels", "address", "lease"
    assert [after[key] for key in kept] == [before[key] for key in kept]
    assert embedded.run("logs", "early").stdout == "hi\n"
    assert "already has an executor" in embedded.run("executor", "process", "--node", "n1", status=1).stderr

    executor.stop()
    assert 'no node named "n1" is present' in embedded.run("node", "mark-good", "n1", 0, status=1).stderr
    embedded.executor(*options)
    for name in "a", "b", "c":
        submit(embedded, name, "--gpu", 2 if name == "c" else 1)
    assert (given_to(embedded, "a"), embedded.decisions("b", "admit")) == ("2/1", [])
    embedded.run("node", "mark-good", "n1", 3)
    assert given_to(embedded, "b") == "3/1"
    embedded.run("node", "mark-good", "n1", "all")
    assert given_to(embedded, "c") == "0,1/1"


async def test_only_its_first_announcement_replaces_the_marks(script):
    async with script.executor(resources={"gpu": 2}, bad_devices=[1], flavor="t4"):
        await script.welcome()
        await script.decide(absent("lease_expired"))
        await script.welcome()
    assert [(each["flavor"], each.get("bad_devices")) for each in script.sent("node.set")] == [
        ("t4", [1]),
        ("t4", None),
    ]


@pytest.mark.parametrize(("option", "announced"), [(None, None), ("auto", "a100-sxm4-80gb")])
async def test_the_model_becomes_the_flavor_only_on_request(script, tmp_path, monkeypatch, option, announced):
    monkeypatch.setenv("PATH", with_nvidia_smi(tmp_path, MODELS)["PATH"])
    async with script.executor(resources={"gpu": 2}, flavor=option):
        await script.welcome()
    (event,) = script.sent("node.set")
    assert event.get("flavor") == announced
    # A scheduler of an earlier release, or the marks of an operator, must not be upset by an empty field.
    assert event.keys() & {"flavor", "bad_devices"} == ({"flavor"} if announced else set())


@pytest.mark.parametrize(
    ("option", "value", "cause"),
    [
        ("--bad-devices", "2", "no GPU 2; its GPUs are numbered 0 to 1"),
        ("--bad-devices", "first", '"first" is not the index of a GPU'),
        ("--flavor", "a 100", "flavor"),
    ],
)
def test_options_that_do_not_describe_the_machine_are_wrong_usage(embedded, option, value, cause):
    assert cause in embedded.run("executor", "process", "--resources", "gpu=2", option, value, status=2).stderr

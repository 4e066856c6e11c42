"""Control groups are files that the tests write, and nvidia-smi is a script that stands in for it."""

import os
import subprocess
import sys

import psutil
import pytest

from moorage_executor.errors import BadNode
from moorage_executor.process import machine


def tree(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text + "\n")
    return root


def with_nvidia_smi(folder, script):
    (folder / "nvidia-smi").write_text(f"#!/bin/sh\n{script}\n")
    (folder / "nvidia-smi").chmod(0o755)
    return {"PATH": str(folder)}


def test_the_tightest_limit_of_a_control_group_and_its_parents_counts(tmp_path):
    files = {
        "proc/self/cgroup": "0::/jobs/executor",
        "sys/fs/cgroup/jobs/cpu.max": "50000 100000",
        "sys/fs/cgroup/jobs/memory.max": "max",
        "sys/fs/cgroup/jobs/executor/cpu.max": "max 100000",
        "sys/fs/cgroup/jobs/executor/memory.max": "268435456",
    }
    assert machine.find_cpus(tree(tmp_path, files)) == 0.5
    assert machine.find_memory(tmp_path) == 256 * 2**20


def test_a_container_with_control_groups_of_version_1_has_its_limits_at_the_root(tmp_path):
    files = {
        "proc/self/cgroup": "5:memory:/docker/abc\n4:cpu,cpuacct:/docker/abc\n3:cpuset:/docker/abc",
        "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us": "25000",
        "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us": "100000",
        "sys/fs/cgroup/memory/memory.limit_in_bytes": "134217728",
    }
    assert machine.find_cpus(tree(tmp_path, files)) == 0.25
    assert machine.find_memory(tmp_path) == 128 * 2**20


def test_without_limits_all_memory_counts(tmp_path):
    files = {"proc/self/cgroup": "5:memory:/", "sys/fs/cgroup/memory/memory.limit_in_bytes": "9223372036854771712"}
    assert machine.find_memory(tree(tmp_path, files)) == psutil.virtual_memory().total


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="this system has no CPU affinity")
def test_only_the_cpus_that_the_executor_may_use_count(tmp_path):
    program = (
        "import os, pathlib; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]);"
        "from moorage_executor.process.machine import find_cpus; print(find_cpus(pathlib.Path.cwd()))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path) == b"1\n"


@pytest.mark.parametrize(
    ("visible", "declared", "gpus"),
    [
        (None, None, ["0", "1", "2", "3"]),
        ("3, 1", None, ["3", "1"]),
        ("GPU-8932f937,MIG-c1f2", None, ["GPU-8932f937", "MIG-c1f2"]),
        ("2,-1,3", None, ["2"]),
        ("1,7", None, ["1"]),
        ("", None, []),
        (None, 2, ["0", "1"]),
        (None, 0, []),
        ("3,1,0", 2, ["3", "1"]),
    ],
)
def test_gpus_are_those_present_or_declared_that_the_executor_may_see(tmp_path, visible, declared, gpus):
    environment = with_nvidia_smi(tmp_path, "printf '0\\n1\\n2\\n3\\n'")
    environment |= {} if visible is None else {"CUDA_VISIBLE_DEVICES": visible}
    assert machine.find_gpus(declared, environment) == gpus


def test_more_gpus_than_the_executor_may_see_cannot_be_declared():
    with pytest.raises(BadNode, match='gpu=4, but CUDA_VISIBLE_DEVICES="0,1" allows 2'):
        machine.find_gpus(4, {"CUDA_VISIBLE_DEVICES": "0,1"})


def test_a_machine_without_a_working_driver_has_no_gpus(tmp_path):
    assert machine.find_gpus(None, {"PATH": str(tmp_path), "CUDA_VISIBLE_DEVICES": "0"}) == []
    assert machine.find_gpus(None, with_nvidia_smi(tmp_path, "echo 0; exit 9")) == []


@pytest.mark.parametrize("log", ["/somewhere/log.sqlite", "kafka://127.0.0.1:9092"])
def test_a_cluster_on_one_machine_meets_on_loopback(log):
    assert machine.reachable_address(log) == "127.0.0.1"


MODELS = (
    "echo '0, GPU-8932f937-aa, NVIDIA A100-SXM4-80GB'; echo '1, GPU-77c0ffee-bb, NVIDIA A100-SXM4-80GB';"
    "echo '2, GPU-0badf00d-cc, NVIDIA GeForce RTX 4090'; echo '3, GPU-12345678-dd, Tesla T4'"
)


@pytest.mark.parametrize(
    ("gpus", "flavor"), [(["0", "GPU-77c0"], "a100-sxm4-80gb"), (["2"], "rtx-4090"), (["3"], "t4"), ([], None)]
)
def test_a_flavor_is_named_after_the_model_of_the_nodes_own_gpus(tmp_path, gpus, flavor):
    assert machine.find_flavor(gpus, with_nvidia_smi(tmp_path, MODELS)) == flavor


@pytest.mark.parametrize(
    ("script", "gpus", "cause"),
    [
        (MODELS, ["0", "3"], "several models .a100-sxm4-80gb, t4."),
        (MODELS, ["MIG-c1f2"], "no model for the GPU MIG-c1f2"),
        ("echo no driver; exit 9", ["0"], "no driver"),
        (None, ["0"], "not in PATH"),
    ],
)
def test_a_flavor_is_never_guessed(tmp_path, script, gpus, cause):
    with pytest.raises(BadNode, match=f"{cause}.*give the flavor by name"):
        machine.find_flavor(gpus, with_nvidia_smi(tmp_path, script) if script else {"PATH": str(tmp_path)})

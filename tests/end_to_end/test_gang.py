import sys

from tests.running import ROOT, Site


def test_on_kafka_a_gang_over_two_executors_finds_its_leader_and_finishes(tmp_path, kafka_address, cluster):
    with Site(tmp_path, kafka_address, cluster) as site:
        site.scheduler()
        for node in "n1", "n2":
            site.executor(node, "--resources", "cpu=2", "--state-dir", tmp_path / node)
        program = sys.executable, ROOT / "examples" / "gang.py"
        site.run("submit", "--name", "gang", "--count", 4, "--wait", "--", *program)
        assert {task.node for task in site.await_decision("gang", "admit").start} == {"n1", "n2"}
        assert site.run("logs", "gang").stdout.splitlines() == [
            f"[{rank}] rank {rank} of 4: the sum of all ranks is 6" for rank in range(4)
        ]
        assert site.json("replay", "verify", "--json")["ok"]

import re
import subprocess
import sys

from tests.running import ROOT, isolated_environment, kill_processes_under, processes_under


def test_the_demo_shows_its_story_and_leaves_nothing_behind(tmp_path):
    (temporary := tmp_path / "tmp").mkdir()
    environment = isolated_environment(tmp_path) | {"TMPDIR": str(temporary)}
    try:
        command = [sys.executable, ROOT / "examples" / "demo.py"]
        done = subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True, timeout=120)
        assert processes_under(tmp_path) == []
    finally:
        kill_processes_under(tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
    for shown in "the sum of all ranks is 6", "(first_in_queue)", "(backfill)", "(reservation_met)", "exit code 3":
        assert shown in done.stdout
    assert "cancelled (cancelled)" in done.stdout
    assert re.search(r"preempt +borrower +evicts 2 tasks on demo for owner.*\(reclaim\)", done.stdout)
    assert re.search(r"reserve +owner +claims room on demo", done.stdout)
    assert done.stdout.count("checkpoint saved") == 2
    assert re.search(r"resize +elastic +shrinks to 2 tasks.* for urgent", done.stdout)
    assert re.search(r"resize +elastic +grows to 4 tasks", done.stdout)
    pids, sizes = zip(*re.findall(r"process (\d+) is one of (\d)", done.stdout), strict=True)
    assert (len(set(pids)), sizes) == (1, ("4", "2", "4"))
    assert list(tmp_path.rglob("*")) == [temporary]

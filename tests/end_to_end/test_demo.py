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
    assert list(tmp_path.rglob("*")) == [temporary]

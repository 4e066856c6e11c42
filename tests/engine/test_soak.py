"""The long run names the seed of whatever goes wrong, and goes on."""

from moorage_engine import passes
from tests.engine import soak


def test_an_endless_loop_fails_its_history_with_the_seed_and_the_stack(monkeypatch, capsys):
    def go_round_for_ever(*_):
        while True:
            pass

    monkeypatch.setattr(passes, "review_reservations", go_round_for_ever)
    assert soak.main(["--steps", "2", "--first-seed", "8", "--cpu-seconds", "0.3"]) == 1
    report = capsys.readouterr().out
    assert "seed 8 (plain): never ends" in report
    assert "in go_round_for_ever" in report
    assert "FAILED: never ends" in report


def test_a_run_without_a_failure_counts_its_steps(capsys):
    assert soak.main(["--steps", "1"]) == 0
    assert "  steps\n" in capsys.readouterr().out

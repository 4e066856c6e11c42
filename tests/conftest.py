"""What tests of every part need: a log of each kind, and the public data."""

import os
import shutil
import signal
import subprocess
import sys
import uuid
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent

# A shell starts background commands with SIGINT ignored, and the commands that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def local_kafka():
    """Runs `deploy/local-kafka` with the given arguments."""
    if not (shutil.which("java") and shutil.which("mvn")):
        pytest.skip("a real Kafka broker needs Java 17 and Maven on PATH")

    def run(*arguments):
        command = [sys.executable, ROOT / "deploy" / "local-kafka", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True)

    return run


@pytest.fixture(scope="session")
def kafka_address(local_kafka, tmp_path_factory):
    """One broker for the whole run. Tests keep apart by their `cluster`."""
    folder = tmp_path_factory.mktemp("kafka")
    try:
        started = local_kafka("start", "--dir", folder, "--port", 0)
        assert started.returncode == 0, started.stderr
        yield started.stdout.splitlines()[-1]
    finally:
        local_kafka("stop", "--dir", folder)
        shutil.rmtree(folder / "data", ignore_errors=True)


@pytest.fixture
def cluster():
    return f"test-{uuid.uuid4().hex[:12]}"


@pytest.fixture(params=["sqlite", "kafka"])
def log_address(request, tmp_path):
    return request.getfixturevalue("kafka_address") if request.param == "kafka" else str(tmp_path / "log.sqlite")


@pytest.fixture(scope="session")
def test_data():
    folder = Path(os.environ.get("MOORAGE_TEST_DATA") or ROOT.parent / "shared" / "data").resolve()
    if not folder.is_dir():
        pytest.skip(f"the public traces are not in {folder}; set MOORAGE_TEST_DATA to their folder")
    return folder


def _forbid_skip(report):
    if report.skipped and not hasattr(report, "wasxfail") and os.environ.get("MOORAGE_TEST_NO_SKIPS") == "1":
        report.outcome = "failed"
        report.longrepr = f"MOORAGE_TEST_NO_SKIPS=1 allows no skip. {report.longrepr[2]}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _forbid_skip((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _forbid_skip((yield))

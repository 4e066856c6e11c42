import subprocess
import sys

import pytest

from moorage_log.address import open_log
from moorage_log.interface import BadAddress


@pytest.mark.parametrize("address", ["kafka://a:9092", "kafka://a.example:1,10.0.0.1:65535", "kafka://[::1]:9092"])
def test_brokers_are_named_by_host_and_port(address):
    assert open_log(address, "moorage").address == address


def test_a_path_is_made_absolute_and_nothing_is_created(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert open_log("logs/a.sqlite", "moorage").address == str(tmp_path / "logs" / "a.sqlite")
    assert list(tmp_path.iterdir()) == []


def test_the_default_is_a_file_in_the_state_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    assert open_log(None, "moorage").address == str(tmp_path / "moorage" / "log.sqlite")


@pytest.mark.parametrize(
    "address",
    ["", "ftp://a:8080", "kafka://", "kafka:a:1", "kafka://a", "kafka://a:0", "kafka://a:70000", "kafka://a:1,"],
)
def test_anything_else_is_refused_with_the_right_form(address):
    with pytest.raises(BadAddress, match="kafka://host:port"):
        open_log(address, "moorage")


def test_a_broker_without_its_scheme_is_not_taken_for_a_file():
    with pytest.raises(BadAddress, match="write kafka://localhost:9092"):
        open_log("localhost:9092", "moorage")


@pytest.mark.parametrize("cluster", ["", "a b", "../a", "a/b", ".a", "a\n", "é", "a" * 101])
def test_a_cluster_name_must_suit_topics_and_files(cluster):
    with pytest.raises(BadAddress, match="cannot name a cluster"):
        open_log("a.sqlite", cluster)


def test_a_log_on_sqlite_does_not_load_aiokafka():
    program = "import sys, moorage_log.address as a; a.open_log('a', 'b'); sys.exit('aiokafka' in sys.modules)"
    subprocess.run([sys.executable, "-c", program], check=True)

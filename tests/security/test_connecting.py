"""Each way to connect, and each way to get it wrong, against a real broker."""

from pathlib import Path

import pytest
import trustme

from moorage import Client, Denied, LogError, Security
from moorage_log.interface import Unreachable
from tests.security.secured import documented_acls, pkcs8

EVENT = {"type": "job.cancelled", "job": "a"}


@pytest.fixture
def post(broker, cluster):
    """Stores an event as a producer, and reads the decisions."""
    broker.outsider.create(f"{cluster}.jobs")
    broker.allow(cluster, documented_acls())

    def post(variables):
        with Client(variables["MOORAGE_LOG"], cluster, security=Security.from_environment(variables)) as client:
            assert len(client.post([EVENT])) == 1
            assert list(client.decisions()) == []

    return post


@pytest.mark.parametrize("mechanism", ["PLAIN", "SCRAM-SHA-256", "scram-sha-512"])
def test_each_mechanism_takes_the_right_password_and_no_other(broker, post, mechanism):
    post(broker.login("producer", mechanism))
    with pytest.raises(Denied, match="does not accept the user name and password") as denied:
        post(broker.login("producer", mechanism) | {"MOORAGE_SASL_PASSWORD": "hunter2"})
    assert "hunter2" not in str(denied.value)


def test_tls_and_sasl_each_work_alone(broker, post):
    post(broker.at("TLS") | broker.trust)
    post(broker.login("producer") | broker.at("BARE") | {"MOORAGE_TLS": "false", "MOORAGE_TLS_CA_FILE": ""})


def test_a_certificate_names_its_user_and_its_key_may_be_encrypted(broker, post):
    variables = broker.certified("producer")
    key = Path(variables["MOORAGE_TLS_KEY_FILE"])
    key.write_bytes(pkcs8(key.read_bytes(), b"sesame"))
    post(variables | {"MOORAGE_TLS_KEY_PASSWORD": "sesame"})
    with pytest.raises(LogError, match="MOORAGE_TLS_KEY_PASSWORD must open"):
        post(variables)
    with pytest.raises(Denied, match=r"cannot write to .*\.jobs .* this client lacks an ACL"):
        post(broker.certified("reader"))


def test_a_password_that_is_corrected_in_its_file_needs_no_new_client(broker, cluster, tmp_path):
    broker.allow(cluster, documented_acls())
    file = tmp_path / "password"
    file.write_text("old\n")
    security = Security(tls_ca_file=broker.folder / "ca.pem", sasl_username="reader", sasl_password_file=file)
    with Client(broker.at("LOGIN")["MOORAGE_LOG"], cluster, security=security) as client:
        with pytest.raises(Denied):
            list(client.decisions())
        file.write_text(broker.passwords["reader"] + "\r\n")
        assert list(client.decisions()) == []


def test_a_broker_from_an_unknown_authority_or_for_another_host_is_not_trusted(broker, post):
    with pytest.raises(Denied, match=r"is not trusted \(.*issuer.*MOORAGE_TLS_CA_FILE"):
        post(broker.at("TLS") | {"MOORAGE_TLS": "true"})
    with pytest.raises(Denied, match=r"is not trusted \(Hostname mismatch"):
        post({"MOORAGE_LOG": f"kafka://localhost:{broker.ports['TLS']}"} | broker.trust)


def test_a_client_certificate_that_is_missing_or_foreign_is_named(broker, post):
    for variables in broker.at("MUTUAL") | broker.trust, broker.certified("producer", trustme.CA()):
        with pytest.raises(LogError, match="MOORAGE_TLS_CERT_FILE"):
            post(variables)


def test_a_port_that_speaks_another_protocol_is_explained(broker, post):
    with pytest.raises(Unreachable, match=r"hung up, and may expect TLS \(MOORAGE_TLS\)"):
        post(broker.at("TLS"))
    with pytest.raises(Unreachable, match=r"hung up, .*MOORAGE_SASL_USERNAME"):
        post(broker.at("LOGIN") | broker.trust)
    with pytest.raises(Unreachable, match=r"hung up, and may expect no TLS"):
        post(broker.login("producer") | broker.at("BARE"))
    with pytest.raises(Denied, match="takes no SASL"):
        post(broker.login("producer") | broker.at("TLS"))
    without_tls = broker.at("BARE") | {"MOORAGE_TLS": "false", "MOORAGE_TLS_CA_FILE": ""}
    with pytest.raises(Denied, match="does not offer PLAIN"):
        post(broker.login("producer", "PLAIN") | without_tls)


@pytest.mark.parametrize("command", ["scheduler", "executor process", "submit true", "decisions --follow"])
def test_a_wrong_password_ends_every_command(broker, site, command):
    said = site.run(*command.split(), env=broker.login("scheduler") | {"MOORAGE_SASL_PASSWORD": "hunter2"}, status=1)
    assert "does not accept the user name and password" in said.stderr.splitlines()[-1]
    assert "hunter2" not in said.stdout + said.stderr

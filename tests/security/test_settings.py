"""Settings that cannot work are refused before anything is sent, and without repeating a value."""

import pytest

from moorage_log.address import open_log
from moorage_log.interface import BadAddress, BadSecurity
from moorage_log.security import Security

LOGIN = {"SASL_USERNAME": "alice", "SASL_PASSWORD": "hunter2"}


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"TLS": "hunter2"}, "must be true or false"),
        ({"SASL_PASWORD": "hunter2"}, "did you mean MOORAGE_SASL_PASSWORD"),
        ({"SASL_PASSWORD": "hunter2"}, "SASL needs MOORAGE_SASL_USERNAME"),
        ({"SASL_USERNAME": "hunter2"}, "SASL needs"),
        (LOGIN | {"SASL_MECHANISM": "hunter2"}, "must be one of"),
        (LOGIN | {"SASL_PASSWORD_FILE": __file__}, "keep one"),
        (LOGIN | {"SASL_PASSWORD": "hunter2\udcff"}, "UTF-8"),
        ({"SASL_USERNAME": "a", "SASL_PASSWORD_FILE": "hunter2"}, "file of MOORAGE_SASL_PASSWORD_FILE: No such file"),
        ({"SASL_USERNAME": "a", "SASL_PASSWORD_FILE": "/dev/null"}, "1 to 4096 bytes"),
        ({"SASL_USERNAME": "a", "SASL_PASSWORD_FILE": "/dev/zero"}, "1 to 4096 bytes"),
        ({"TLS": "false", "TLS_CA_FILE": "hunter2"}, "but MOORAGE_TLS is false"),
        ({"TLS_KEY_FILE": "hunter2"}, "without a certificate"),
        ({"TLS_CA_FILE": __file__}, "holds no certificate"),
        ({"TLS_CERT_FILE": __file__}, "cannot load the client's certificate"),
    ],
)
def test_a_setting_that_cannot_work_is_named(variables, cause):
    with pytest.raises(BadSecurity, match=cause) as refused:
        Security.from_environment({f"MOORAGE_{name}": value for name, value in variables.items()}).options()
    assert "hunter2" not in str(refused.value)


def test_a_password_travels_over_tls_unless_that_is_turned_off():
    login = {"sasl_username": "alice", "sasl_password": "hunter2"}
    assert Security().options() == {"security_protocol": "PLAINTEXT"}
    assert Security(**login).options()["security_protocol"] == "SASL_SSL"
    assert Security(**login, tls=False).options()["security_protocol"] == "SASL_PLAINTEXT"
    assert "hunter2" not in repr(Security(**login))


def test_credentials_in_an_address_are_refused_and_not_repeated():
    with pytest.raises(BadAddress, match="takes no credentials") as refused:
        open_log("kafka://alice:hunter2@127.0.0.1:9092", "moorage")
    assert "hunter2" not in str(refused.value)

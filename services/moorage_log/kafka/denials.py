"""Why the brokers would not let us in, or not let us do something, in words that name the setting to change."""

import ssl
from collections.abc import Iterator

from aiokafka import errors

from moorage_log.interface import Denied
from moorage_log.security import Security

_RESOURCES = {
    errors.TopicAuthorizationFailedError: "topic",
    errors.GroupAuthorizationFailedError: "group",
    errors.TransactionalIdAuthorizationFailed: "transactional id",
    errors.ClusterAuthorizationFailedError: "Kafka cluster",  # for a producer that may write no topic at all
}
# The broker's verdicts on a certificate. Other alerts also come from a broker that is shutting down.
_CERTIFICATE_ALERTS = ("CERTIFICATE", "UNKNOWN_CA")


def missing_acl(doing: str, address: str, security: Security, error: errors.KafkaError) -> Denied | None:
    if (kind := _RESOURCES.get(type(error))) is None:
        return None
    about = error.args[0] if error.args else ""
    names = about.partition(":")[0] if isinstance(about, str) else ", ".join(sorted(about))
    who = f"the user {security.sasl_username}" if security.sasl_username else "this client"
    which = f"on the {kind} {names}" if names else "for that"
    return Denied(f"cannot {doing} at {address}: {who} lacks an ACL {which}; docs/security.md lists them")


def refused_entry(server: str, security: Security, error: BaseException) -> Denied | None:
    """None for a failure to connect that could pass by itself."""
    for cause in _causes(error):
        if isinstance(cause, ssl.SSLCertVerificationError):
            return Denied(
                f"the certificate of the broker {server} is not trusted ({cause.verify_message.rstrip('.')}); "
                "name its authority in MOORAGE_TLS_CA_FILE, and use a host name that it was issued for"
            )
        if isinstance(cause, ssl.SSLError) and any(alert in str(cause.reason) for alert in _CERTIFICATE_ALERTS):
            what = "does not accept the client's certificate" if security.tls_cert_file else "asks for a certificate"
            return Denied(
                f"the broker {server} {what}; name one that it trusts in MOORAGE_TLS_CERT_FILE and MOORAGE_TLS_KEY_FILE"
            )
        if isinstance(cause, errors.SaslAuthenticationFailed):
            return Denied(
                f"the broker {server} does not accept the user name and password for {security.mechanism}; "
                "check MOORAGE_SASL_USERNAME, MOORAGE_SASL_PASSWORD and MOORAGE_SASL_MECHANISM"
            )
        if isinstance(cause, errors.UnsupportedSaslMechanismError):
            return Denied(f"the broker {server} does not offer {security.mechanism}; set MOORAGE_SASL_MECHANISM")
        if isinstance(cause, errors.IllegalSaslStateError):
            return Denied(f"the broker {server} takes no SASL on that port; use another, or unset MOORAGE_SASL_*")
        if type(cause) is ValueError and security.sasl_username:  # SCRAM also checks the server.
            return Denied(f"the broker {server} cannot prove that it knows the user's password; check --log")
    return None


def hang_up_hint(server: str, security: Security, error: BaseException) -> str | None:
    """A broker that expects another protocol just hangs up. So does one that is being stopped, so this is no denial."""
    if not isinstance(error, errors.KafkaConnectionError | ConnectionResetError | BrokenPipeError | ssl.SSLError):
        return None
    if not security.uses_tls:
        guess = "TLS (MOORAGE_TLS)" if security.sasl_username else "TLS (MOORAGE_TLS) or SASL (MOORAGE_SASL_USERNAME)"
    else:
        guess = "no TLS (MOORAGE_TLS=false), a client's certificate (MOORAGE_TLS_CERT_FILE)"
        guess += "" if security.sasl_username else " or SASL (MOORAGE_SASL_USERNAME)"
    return f"{server} hung up, and may expect {guess}"


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__

"""How a process proves who it is to the brokers, and how it knows them: TLS and SASL."""

import os
import ssl
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Self

from moorage_log.interface import BadSecurity
from moorage_log.variables import SECRET_BYTES

MECHANISMS = ("SCRAM-SHA-512", "SCRAM-SHA-256", "PLAIN")

_PREFIXES = ("MOORAGE_TLS", "MOORAGE_SASL")
_TRUTH = {"true": True, "1": True, "false": False, "0": False}

File = str | os.PathLike[str]


@dataclass(frozen=True, kw_only=True)
class Security:
    """Each field has a variable: MOORAGE_ and its name in capitals. Any of them turns TLS on, unless `tls` is False.

    No error repeats a value, because a secret can land in the wrong variable.
    """

    tls: bool | None = None
    tls_ca_file: File | None = None
    tls_cert_file: File | None = None
    tls_key_file: File | None = None
    tls_key_password: str | None = field(default=None, repr=False)
    tls_key_password_file: File | None = None
    sasl_mechanism: str | None = None
    sasl_username: str | None = None
    sasl_password: str | None = field(default=None, repr=False)
    sasl_password_file: File | None = None

    def __post_init__(self) -> None:
        for secret in ("tls_key_password", "sasl_password"):
            if getattr(self, secret) and getattr(self, f"{secret}_file"):
                raise BadSecurity(f"both {_variable(secret)} and {_variable(secret)}_FILE are set; keep one")
        if self.tls is False and (given := self._given("tls_")):
            raise BadSecurity(f"{_variable(given[0])} is set, but MOORAGE_TLS is false; unset one of them")
        if (given := self._given("tls_key")) and not self.tls_cert_file:
            raise BadSecurity(f"{_variable(given[0])} is set without a certificate; set MOORAGE_TLS_CERT_FILE too")
        if self._given("sasl_") and not (self.sasl_username and self._given("sasl_password")):
            raise BadSecurity("SASL needs MOORAGE_SASL_USERNAME, and MOORAGE_SASL_PASSWORD or its _FILE; set both")
        if self.mechanism not in MECHANISMS:
            raise BadSecurity(f"MOORAGE_SASL_MECHANISM must be one of {', '.join(MECHANISMS)}")

    @classmethod
    def from_environment(cls, environment: Mapping[str, str] = os.environ) -> Self:
        known = {_variable(each.name): each.name for each in fields(cls)}
        given: dict[str, Any] = {}
        for name, value in environment.items():
            if value and name in known:
                given[known[name]] = value
            elif value and name.startswith(_PREFIXES):  # A misspelt name must not leave a connection unprotected.
                raise BadSecurity(f"{name} is no setting; did you mean {get_close_matches(name, known, 1, 0)[0]}?")
        if "tls" in given:
            if given["tls"].lower() not in _TRUTH:
                raise BadSecurity("MOORAGE_TLS must be true or false")
            given["tls"] = _TRUTH[given["tls"].lower()]
        return cls(**given)

    @property
    def uses_tls(self) -> bool:
        return bool(self._given("")) if self.tls is None else self.tls

    @property
    def mechanism(self) -> str:
        return (self.sasl_mechanism or MECHANISMS[0]).upper()

    def options(self) -> dict[str, Any]:
        """The arguments for one of aiokafka's clients. Files are read each time, so a renewed one needs no restart."""
        options: dict[str, Any] = {"security_protocol": "PLAINTEXT"}
        if self.uses_tls:
            options = {"security_protocol": "SSL", "ssl_context": self.context()}
        if self.sasl_username:
            options |= {
                "security_protocol": f"SASL_{options['security_protocol']}",
                "sasl_mechanism": self.mechanism,
                "sasl_plain_username": _checked(self.sasl_username, "sasl_username"),
                "sasl_plain_password": self._secret("sasl_password"),
            }
        return options

    def context(self) -> ssl.SSLContext:
        for name in self._given("tls_"):
            if name.endswith("_file"):
                self._read(name)  # OpenSSL would not say which file it cannot open.
        try:
            context = ssl.create_default_context(cafile=self.tls_ca_file and os.fspath(self.tls_ca_file))
        except OSError:
            raise BadSecurity("the file of MOORAGE_TLS_CA_FILE holds no certificate; give one in PEM format") from None
        if self.tls_cert_file:
            try:
                # Without a password, even an empty one, OpenSSL would ask for it on the terminal.
                context.load_cert_chain(self.tls_cert_file, self.tls_key_file, self._secret("tls_key_password"))
            except (OSError, ValueError):
                raise BadSecurity(
                    "cannot load the client's certificate: MOORAGE_TLS_CERT_FILE and MOORAGE_TLS_KEY_FILE must be a "
                    "certificate and its key in PEM format, and MOORAGE_TLS_KEY_PASSWORD must open an encrypted key"
                ) from None
        return context

    def _secret(self, name: str) -> str:
        if not getattr(self, f"{name}_file"):
            return _checked(getattr(self, name) or "", name)
        content = self._read(f"{name}_file")
        secret = content.decode(errors="surrogateescape").removesuffix("\n").removesuffix("\r")
        if not secret or len(content) > SECRET_BYTES:
            raise BadSecurity(f"the file of {_variable(name)}_FILE must hold a password of 1 to {SECRET_BYTES} bytes")
        return _checked(secret, f"{name}_file")

    def _read(self, name: str) -> bytes:
        try:
            with Path(getattr(self, name)).open("rb") as file:
                return file.read(SECRET_BYTES + 1)
        except OSError as error:
            raise BadSecurity(f"cannot read the file of {_variable(name)}: {error.strerror}") from None

    def _given(self, prefix: str) -> list[str]:
        return [each.name for each in fields(self) if each.name.startswith(prefix) and getattr(self, each.name)]


def _variable(name: str) -> str:
    return f"MOORAGE_{name.upper()}"


def _checked(text: str, name: str) -> str:
    if any(char == "\0" or "\ud800" <= char <= "\udfff" for char in text):
        raise BadSecurity(f"{_variable(name)} must give text in UTF-8")
    return text

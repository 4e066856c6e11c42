"""The executor's credentials, which tasks must not get: its MOORAGE_* variables, and the files that those name."""

from collections.abc import Mapping
from pathlib import Path

_PREFIX = "MOORAGE_"
_SECRET_FILES = ("_PASSWORD_FILE", "_KEY_FILE", "_SECRET_FILE", "_TOKEN_FILE")


def without_credentials(environment: Mapping[str, str]) -> dict[str, str]:
    """The whole prefix goes, so that a setting which is added later cannot be forgotten here."""
    return {name: value for name, value in environment.items() if not name.upper().startswith(_PREFIX)}


def credential_files(environment: Mapping[str, str]) -> dict[str, Path]:
    """By their variables."""
    given = {name: Path(value) for name, value in environment.items() if value and name.startswith(_PREFIX)}
    # Without a file of its own, the key is in the certificate's.
    endings = _SECRET_FILES if "MOORAGE_TLS_KEY_FILE" in given else (*_SECRET_FILES, "_CERT_FILE")
    return {name: path for name, path in given.items() if name.endswith(endings)}

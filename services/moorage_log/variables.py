"""A secret that the environment gives: in a variable, or in the file that its twin with _FILE names."""

import os
from collections.abc import Mapping
from pathlib import Path

from moorage_log.interface import BadSecurity

SECRET_BYTES = 4096


def secret_in(variable: str, environment: Mapping[str, str] = os.environ) -> bytes | None:
    """Without the white space around it. No error repeats it."""
    value, file = environment.get(variable), environment.get(f"{variable}_FILE")
    if value and file:
        raise BadSecurity(f"both {variable} and {variable}_FILE are set; keep one")
    if not file:
        return os.fsencode(value or "").strip() or None
    try:
        with Path(file).open("rb") as opened:
            content = opened.read(SECRET_BYTES + 1)
    except OSError as error:
        raise BadSecurity(f"cannot read the file of {variable}_FILE: {error.strerror}") from None
    if not content.strip() or len(content) > SECRET_BYTES:
        raise BadSecurity(f"the file of {variable}_FILE must hold a secret of 1 to {SECRET_BYTES:,} bytes")
    return content.strip()

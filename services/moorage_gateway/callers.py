"""Who sends a request."""

from pathlib import Path

import structlog
from starlette.datastructures import Headers

from moorage_gateway.errors import Refused
from moorage_gateway.options import BadOption
from moorage_gateway.tokens import Caller, Role, Token, caller_with, read_tokens

_OF_A_PROXY = "forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip", "via"

logger = structlog.get_logger("moorage.gateway")


class Callers:
    def __init__(self, path: Path, reads_need_a_token: bool) -> None:
        self._path = path
        self._reads_need_a_token = reads_need_a_token
        self._version = self._version_of_file()
        self._tokens = read_tokens(path)

    def of(self, headers: Headers) -> Caller:
        """Raises `Refused` for one who may not even read. A token that is not valid never counts as none."""
        if "authorization" not in headers:
            # Behind a proxy every request comes from loopback.
            if self._reads_need_a_token or any(name in headers for name in _OF_A_PROXY):
                raise no_token()
            return Caller(None, Role.READ)
        scheme, _, text = headers["authorization"].partition(" ")
        if scheme.lower() == "bearer" and (caller := caller_with(text.strip(), self._present_tokens())):
            return caller
        raise Refused(401, "bad_token", "the token is not valid: it is mistyped, revoked or has expired")

    def _present_tokens(self) -> dict[str, Token]:
        if (version := self._version_of_file()) != self._version:
            self._version = version
            try:
                self._tokens = read_tokens(self._path)
            except BadOption as error:
                # To keep the old ones would keep a token that the damaged file was to revoke.
                self._tokens = {}
                logger.error("no token is valid until the file is mended", cause=str(error))
        return self._tokens

    def _version_of_file(self) -> tuple[int, ...]:
        try:
            found = self._path.stat()
        except OSError:
            return ()
        return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns, found.st_mode


def no_token() -> Refused:
    return Refused(401, "no_token", "this needs a token: set MOORAGE_TOKEN, or send `Authorization: Bearer TOKEN`")

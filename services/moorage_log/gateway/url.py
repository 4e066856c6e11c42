"""From a gateway's URL and the environment to where requests go, and the token that goes with them."""

import ipaddress
import os
import re
from dataclasses import dataclass, field
from urllib.parse import parse_qs, urlsplit

from moorage_log.interface import BadAddress, BadSecurity
from moorage_log.security import Security
from moorage_log.variables import SECRET_BYTES, secret_in

_HOST = re.compile(r"(?:[A-Za-z0-9._-]+|\[[0-9A-Fa-f:.]+\])(?::[0-9]+)?")
_PATH = re.compile(r"[A-Za-z0-9._~%/-]*")
_TOKEN = re.compile(rf"[!-~]{{1,{SECRET_BYTES}}}")


@dataclass(frozen=True)
class GatewayUrl:
    address: str  # without the token, and so fit for any message
    is_loopback: bool
    token: str | None = field(repr=False)

    @property
    def uses_tls(self) -> bool:
        return self.address.startswith("https:")


def parse_url(text: str, token: str | None, security: Security) -> GatewayUrl:
    """The token is the one given, or else that in the dashboard's address, or else that of the environment."""
    try:
        url = urlsplit(text)
        is_sound = bool(_HOST.fullmatch(url.netloc) and _PATH.fullmatch(url.path)) and url.port != 0 and not url.query
    except ValueError:
        is_sound = False
    if not is_sound:  # The text is not repeated, since it may hold a token.
        raise BadAddress("that cannot name a gateway: write http[s]://host[:port][/path], with a port up to 65535")
    token = token or next(iter(parse_qs(url.fragment).get("token", ())), None)
    token = token or os.fsdecode(secret_in("MOORAGE_TOKEN") or b"") or None
    if token is not None and not _TOKEN.fullmatch(token):
        raise BadSecurity("that is no token: a token is one word of ASCII, as `moorage token` prints it")
    found = GatewayUrl(f"{url.scheme}://{url.netloc}{url.path.rstrip('/')}", _is_loopback(url.hostname or ""), token)
    if not found.uses_tls and security.tls:
        raise BadSecurity(f"MOORAGE_TLS is true, but {found.address} has no TLS; write https://")
    if not found.uses_tls and not found.is_loopback and token and security.tls is not False:
        raise BadSecurity(
            f"the token would go to {found.address} in clear text; write https://, or allow it with MOORAGE_TLS=false"
        )
    return found


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"

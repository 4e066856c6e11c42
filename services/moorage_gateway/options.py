"""What an operator tells a gateway. The command line loads this without the server."""

import ipaddress
import socket
from dataclasses import dataclass
from pathlib import Path

DEFAULT_PORT = 8470
LOOPBACK = "127.0.0.1"


class BadOption(Exception):
    """Its message names the option or the file, and the way out."""


@dataclass(frozen=True)
class GatewayOptions:
    tokens: Path
    host: str = LOOPBACK
    port: int | None = None
    allowed_hosts: tuple[str, ...] = ()
    require_token: bool = False
    certificate: Path | None = None
    key: Path | None = None
    metrics_host: str = LOOPBACK
    metrics_port: int | None = None

    def url(self, listener: socket.socket) -> str:
        """Where this machine reaches it."""
        address, port = listener.getsockname()[:2]
        host = self.host
        if ipaddress.ip_address(address).is_unspecified:
            host = "::1" if listener.family == socket.AF_INET6 else LOOPBACK
        return f"{'https' if self.certificate else 'http'}://{f'[{host}]' if ':' in host else host}:{port}"

"""The gateway's socket, names and certificate, which are checked before anything is served."""

import errno
import ipaddress
import os
import re
import socket
import ssl
from typing import NoReturn

from moorage_gateway.options import DEFAULT_PORT, BadOption, GatewayOptions

_HOST = re.compile(r"(?:\[(?P<address>[0-9a-f:.]+)\]|(?P<name>[a-z0-9._-]+?)\.?)(?::[0-9]{1,5})?")


def listen(options: GatewayOptions, any_port_will_do: bool = False) -> socket.socket:
    """`any_port_will_do` counts only if no port was given."""
    port = DEFAULT_PORT if options.port is None else options.port
    try:
        family, *_, address = socket.getaddrinfo(options.host, port, type=socket.SOCK_STREAM)[0]
    except (OSError, UnicodeError):
        raise BadOption(f'--host: "{options.host}" is no address, and no name that is known here') from None
    try:
        return socket.create_server(address, family=family, backlog=1024)
    except OSError as error:
        if error.errno == errno.EADDRINUSE and options.port is None and any_port_will_do:
            return socket.create_server((address[0], 0, *address[2:]), family=family, backlog=1024)
        option = "--host" if error.errno == errno.EADDRNOTAVAIL else "--port"
        cause = os.strerror(error.errno or 0).lower()
        raise BadOption(f"cannot listen on {options.host} port {port}: {cause}; give another {option}") from None


def is_on_loopback(listener: socket.socket) -> bool:
    return ipaddress.ip_address(listener.getsockname()[0]).is_loopback


def name_in(host: str) -> str | None:
    """The value of a Host header, without its port."""
    match = _HOST.fullmatch(host.lower())
    return match and (match["address"] or match["name"])


def check_certificate(options: GatewayOptions) -> None:
    def no_password() -> NoReturn:
        raise BadOption("--key: the key is encrypted; give one without a password, in a file that only you can read")

    if options.certificate is None:
        if options.key is not None:
            raise BadOption("--key needs --certificate")
        return
    for path in filter(None, (options.certificate, options.key)):
        path.open("rb").close()  # OpenSSL's error would not say which file.
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(options.certificate, options.key, no_password)
    except ssl.SSLError:
        files = " and ".join(map(str, filter(None, (options.certificate, options.key))))
        raise BadOption(f"--certificate: no certificate with its key, both in PEM format, is in {files}") from None

"""From the value of `--serve-output` to a server, and to the URL that the node announces."""

import re

from moorage_executor.errors import BadNode
from moorage_executor.output.messages import SECRET_VARIABLE, output_secret
from moorage_executor.output.server import OutputServer
from moorage_schemas.values import shown

_PLACE = re.compile(r"(?:(?P<name>[A-Za-z0-9._-]{1,200}):|\[(?P<ip6>[0-9A-Fa-f:.]{2,45})\]:)?(?P<port>[0-9]{1,5})")
_EVERYWHERE = ("0.0.0.0", "::")


def listen(place: str, node: str | None, node_address: str) -> tuple[OutputServer, str]:
    if not (match := _PLACE.fullmatch(place)) or int(match["port"]) > 65535:
        raise BadNode(f"--serve-output: {shown(place)} is not PORT or HOST:PORT, with a port up to 65535")
    if (secret := output_secret()) is None:
        raise BadNode(f"--serve-output needs {SECRET_VARIABLE} or its _FILE, with the same secret as the gateway's")
    host = match["name"] or match["ip6"] or "127.0.0.1"
    try:
        server = OutputServer(host, int(match["port"]), node, secret)
    except (OSError, TypeError) as error:  # The latter is for a name that no host could have.
        raise BadNode(f"--serve-output: cannot listen at {place}: {getattr(error, 'strerror', error)}") from None
    announced = node_address if host in _EVERYWHERE else host
    return server, f"http://{f'[{announced}]' if ':' in announced else announced}:{server.port}"

"""Keeping foreign web pages out. A browser on loopback may read without a token, so it must read only for our page."""

import ipaddress
from collections.abc import Iterable

from starlette.datastructures import Headers

from moorage_gateway.errors import Refused
from moorage_gateway.listening import name_in
from moorage_schemas.values import shown


class Origins:
    def __init__(self, own_names: Iterable[str], allowed_hosts: Iterable[str]) -> None:
        self._allowed = {host.lower() for host in allowed_hosts}
        self._names = {"localhost", *map(str.lower, own_names), *filter(None, map(name_in, self._allowed))}

    def check(self, method: str, headers: Headers) -> None:
        host = headers.get("host", "").lower()
        # A page can have its own name resolve to our address. It cannot do that with an address.
        if not ((name := name_in(host)) and (name in self._names or _is_address(name))):
            message = f"the gateway does not answer to the name {shown(host)}; its operator can add --allow-host"
            raise Refused(403, "foreign_host", message)
        if not self._is_from_our_page(method, host, headers):
            raise Refused(403, "foreign_origin", "the request comes from a web page of another site")

    def _is_from_our_page(self, method: str, host: str, headers: Headers) -> bool:
        if (origin := headers.get("origin")) is not None:
            scheme, _, place = origin.lower().partition("://")
            return scheme in ("http", "https") and (place == host or place in self._allowed)
        # A script or an image is fetched without an Origin. A link may lead here from anywhere.
        follows_a_link = method == "GET" and headers.get("sec-fetch-dest") == "document"
        return follows_a_link or headers.get("sec-fetch-site", "none") in ("none", "same-origin")


def _is_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True

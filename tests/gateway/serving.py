"""Real gateway processes for tests, and their users."""

import json
import re
import sys
from pathlib import Path

import httpx

from moorage_gateway.tokens import Role, changing, new_token
from tests.running import DEADLINE
from tests.waiting import wait_until


class RunningGateway:
    def __init__(self, site, background, url):
        self.site = site
        self.background = background
        self.url = url
        self.tokens = Path(site.environment["XDG_STATE_HOME"]) / "moorage" / "tokens.jsonl"
        self._made = {}
        self._clients = {}

    def token(self, user, role="submit"):
        if (user, role) not in self._made:
            self._made[user, role], token = new_token(user, Role(role))
            with changing(self.tokens) as stored:
                stored[token.id] = token
        return self._made[user, role]

    def http(self, user=None, role="submit"):
        """Without a user it sends no token. It keeps no connection, and so needs no closing."""
        if (user, role) not in self._clients:
            self._clients[user, role] = httpx.Client(
                base_url=self.url,
                headers={"Authorization": f"Bearer {self.token(user, role)}"} if user else {},
                timeout=DEADLINE,
                limits=httpx.Limits(max_keepalive_connections=0),
                trust_env=False,
                verify=False,  # It is plain HTTP, and the system's authorities are slow to load.
            )
        return self._clients[user, role]

    def await_readiness(self, status=200):
        wait_until(lambda: self.http().get("/readyz").status_code == status, f"/readyz to say {status}", DEADLINE)
        return self


def start_gateway(site, *flags, env=None, prelude=None):
    """`prelude` is Python to run first, as to lower a limit."""
    program = prelude and [sys.executable, "-c", f"{prelude}\nfrom moorage.cli import main; main()"]
    background = site.start("gateway", "--port", 0, *flags, env=env, program=program).expect("The gateway is at")
    return RunningGateway(site, background, background.stdout.split()[-1])


def gateway_of(site, up):
    """The one that `site.up()` serves. `printed_token` is the admin's."""
    url, token = re.search(r"(http\S+)/#token=(\S+)", up.stdout).groups()
    gateway = RunningGateway(site, up, url)
    gateway.printed_token = token
    return gateway


def events_in(response):
    """The server-sent events that have data, each as its fields, with `data` parsed."""
    assert response.status_code == 200, response.read()
    event = {}
    for line in response.iter_lines():
        name, _, value = line.partition(": ")
        if value:
            event[name] = json.loads(value) if name == "data" else value
        elif not line:
            if "data" in event:
                yield event
            event = {}

"""A cluster whose users have a gateway's URL and a token, and nothing else."""

import secrets
import uuid
from contextlib import ExitStack

import pytest

from tests.gateway.serving import start_gateway
from tests.running import Site, embedded

__all__ = ["embedded"]


class Cluster(ExitStack):
    """The executors of n1 and n2 serve output, each from a state folder of its own."""

    def __init__(self, folder, log):
        super().__init__()
        self.folder = folder
        self.site = self.enter_context(Site(self._subfolder("services"), log, f"test-{uuid.uuid4().hex[:12]}"))
        (secret := folder / "secret").write_text(secrets.token_hex(16))
        self.secret = {"MOORAGE_OUTPUT_SECRET_FILE": str(secret)}
        self._users = {}

    def start(self, nodes):
        self.site.scheduler().expect("leading")
        self.gateway = start_gateway(self.site, env=self.secret)
        self.executors = {node: self.executor(node) for node in nodes}
        return self

    def executor(self, node):
        options = "--state-dir", self.folder / node, "--serve-output", 0, "--label", f"name={node}"
        return self.site.executor(node, *options, env=self.secret)

    def user(self, name, role="submit"):
        """A site of its own, whose commands and client go through the gateway."""
        if (name, role) not in self._users:
            site = self.enter_context(Site(self._subfolder(f"{name}-{role}"), self.gateway.url, "moorage"))
            site.environment["MOORAGE_TOKEN"] = token = self.gateway.token(name, role)
            site.log += f"/#token={token}"
            self._users[name, role] = site
        return self._users[name, role]

    def _subfolder(self, name):
        (folder := self.folder / name).mkdir()
        return folder


@pytest.fixture(scope="session")
def remote(tmp_path_factory):
    folder = tmp_path_factory.mktemp("remote")
    with Cluster(folder, str(folder / "log.sqlite")) as cluster:
        yield cluster.start(["n1", "n2"])


@pytest.fixture
def ada(remote):
    return remote.user("ada")


@pytest.fixture
def bob(remote):
    return remote.user("bob")


@pytest.fixture
def admin(remote):
    return remote.user("root", "admin")

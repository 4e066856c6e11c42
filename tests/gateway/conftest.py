import pytest

from tests.gateway.serving import gateway_of
from tests.running import Site, embedded  # noqa: F401


@pytest.fixture(scope="package")
def gateway(tmp_path_factory):
    """That of a `moorage up` which the tests share. They keep apart by the names of their jobs and queues."""
    folder = tmp_path_factory.mktemp("gateway")
    with Site(folder, str(folder / "log.sqlite"), "moorage") as site:
        up = site.up("--port", 0, "--resources", "cpu=64")
        yield gateway_of(site, up).await_readiness()
        assert "Traceback" not in up.stderr

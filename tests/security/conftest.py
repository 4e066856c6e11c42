import pytest

from tests.running import Site
from tests.security.secured import SecuredBroker


@pytest.fixture(scope="session")
def broker(local_kafka, tmp_path_factory):
    broker = SecuredBroker(tmp_path_factory.mktemp("secured"))
    try:
        started = local_kafka("start", "--dir", broker.folder, "--port", 0, "--settings", broker.settings)
        assert started.returncode == 0, started.stderr
        broker.set_up(started.stdout.strip())
        yield broker
    finally:
        local_kafka("kill", "--dir", broker.folder)


@pytest.fixture
def site(broker, tmp_path, cluster):
    """Its commands have no credentials until a test gives them some."""
    with Site(tmp_path, broker.at("LOGIN")["MOORAGE_LOG"], cluster) as site:
        yield site

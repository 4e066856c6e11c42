import pytest
from structlog.testing import capture_logs

from moorage_log.address import open_log
from tests.log.outside import Outsider
from tests.service.processes import Commands


@pytest.fixture
async def log(log_address, cluster):
    log = open_log(log_address, cluster)
    yield log
    await log.close()


@pytest.fixture
async def kafka_log(kafka_address, cluster):
    log = open_log(kafka_address, cluster)
    await log.prepare()
    yield log
    await log.close()


@pytest.fixture
async def sqlite_log(tmp_path, cluster):
    log = open_log(str(tmp_path / "log.sqlite"), cluster)
    yield log
    await log.close()


@pytest.fixture
def said():
    """What the scheduler logs."""
    with capture_logs() as lines:
        yield lines


@pytest.fixture
def outsider(kafka_address):
    return Outsider(kafka_address)


@pytest.fixture
def commands(tmp_path):
    commands = Commands(tmp_path)
    yield commands
    commands.kill_all()

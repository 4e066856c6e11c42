from tests.log.conftest import opened
from tests.running import embedded, site
from tests.service.conftest import log, said, sqlite_log

__all__ = ["embedded", "log", "opened", "said", "site", "sqlite_log"]

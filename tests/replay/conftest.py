from tests.log.conftest import opened
from tests.running import embedded, site

__all__ = ["embedded", "opened", "site"]

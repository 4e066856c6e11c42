import shutil

import pytest

from tests.running import embedded, site

__all__ = ["embedded", "site"]


@pytest.fixture(scope="session")
def prometheus_installed():
    if not (shutil.which("prometheus") and shutil.which("promtool")):
        pytest.skip("the rules and the dashboard are checked by prometheus and promtool, which are not on PATH")

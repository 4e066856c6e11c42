"""The machine's Chromium and a gateway of its own, for whatever drives the dashboard."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, Page, sync_playwright

# Without these, Chromium calls its makers' servers at every start.
_FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
]


def find_chromium() -> str | None:
    return os.environ.get("MOORAGE_TEST_CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")


@contextmanager
def chromium() -> Iterator[Browser]:
    if not (program := find_chromium()):
        raise SystemExit("this needs chromium on PATH, or its path in MOORAGE_TEST_CHROMIUM")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program, args=_FLAGS) as browser:
        yield browser


def settle(page: Page) -> None:
    """Wait until the page shows what was last asked of it."""
    page.locator("main[aria-busy=false]").wait_for(state="attached")


@contextmanager
def gateway_for(journal: Path) -> Iterator[str]:
    """Gives its URL."""
    command = [sys.executable, "-m", "moorage", "gateway", "--port", "0", "--journal", str(journal)]
    with tempfile.TemporaryDirectory() as state, (Path(state) / "output").open("w+") as output:
        environment = os.environ | {"XDG_STATE_HOME": state}
        with subprocess.Popen(command, env=environment, stdout=output, stderr=output) as process:
            try:
                yield _url_from(process, Path(output.name))
            finally:
                process.terminate()


def _url_from(process: subprocess.Popen[bytes], output: Path) -> str:
    while not (found := re.search(r"The gateway is at (http://[\d.:]+)", output.read_text())):
        try:
            process.wait(0.1)
        except subprocess.TimeoutExpired:
            continue
        raise SystemExit(f"the gateway did not start:\n{output.read_text()}")
    return found[1]

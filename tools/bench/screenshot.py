"""Makes docs/dashboard.png, of the made-up cluster of examples/busy_cluster.py while three jobs are being evicted.

usage: python -m tools.bench.screenshot
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from .browser import chromium, gateway_for, settle

ROOT = Path(__file__).resolve().parents[2]


def main() -> None:
    events = subprocess.check_output([sys.executable, ROOT / "examples" / "busy_cluster.py"])
    with tempfile.TemporaryDirectory() as scratch:
        journal = Path(scratch) / "journal"
        subprocess.check_output([sys.executable, "-m", "moorage", "simulate", "-", "--journal", journal], input=events)
        with gateway_for(journal) as url, chromium() as browser:
            page = browser.new_page(viewport={"width": 1380, "height": 860}, color_scheme="dark", timezone_id="UTC")
            page.goto(f"{url}/#at=2030-01-16T13:57:00Z")
            settle(page)
            page.screenshot(path=ROOT / "docs" / "dashboard.png", animations="disabled")


if __name__ == "__main__":
    main()

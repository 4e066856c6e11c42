"""Makes the pictures of docs/dashboard.md, of the made-up clusters in examples/.

usage: python -m tools.bench.screenshot
"""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Literal

from .browser import chromium, gateway_for, settle

ROOT = Path(__file__).resolve().parents[2]


def _take(picture: str, example: str, place: str, scheme: Literal["light", "dark"], height: int = 860) -> None:
    events = subprocess.check_output([sys.executable, ROOT / "examples" / example])
    with tempfile.TemporaryDirectory() as scratch:
        journal = Path(scratch) / "journal"
        subprocess.check_output([sys.executable, "-m", "moorage", "simulate", "-", "--journal", journal], input=events)
        with gateway_for(journal) as url, chromium() as browser:
            page = browser.new_page(viewport={"width": 1380, "height": height}, color_scheme=scheme, timezone_id="UTC")
            page.goto(f"{url}/#{place}")
            settle(page)
            page.screenshot(path=ROOT / "docs" / picture, animations="disabled")


def main() -> None:
    _take("dashboard.png", "busy_cluster.py", "at=2030-01-16T13:57:00Z", "dark")  # Three jobs are being evicted.
    place = "view=nodes&q=block=west&node=w-r2-3&at=2030-01-14T18:00:00Z"
    _take("dashboard-gpus.png", "mixed_cluster.py", place, "light", height=1060)


if __name__ == "__main__":
    main()

"""How long the dashboard takes in a real browser, as the table of docs/dashboard.md.

usage: python -m tools.bench.dashboard [--only philly|large] [--journals FOLDER] [--moves 20]
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlencode

import psutil
from playwright.sync_api import Page

from .browser import chromium, gateway_for, settle

NODES, JOBS, QUEUES = 5000, 100_000, 20
START = 1_900_000_000

# From the action until the frame after the one that shows its answer.
_TIMED = """async ([selector, value]) => {
  const main = document.querySelector("main");
  const shown = new Promise((done) => new MutationObserver((_, observer) => {
    if (main.ariaBusy === "false") done(observer.disconnect());
  }).observe(main, { attributeFilter: ["aria-busy"] }));
  const started = performance.now();
  if (selector) Object.assign(document.querySelector(selector), { value }).dispatchEvent(new Event("input"));
  else location.hash = value;
  await shown;
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  const problem = document.querySelector("#problem:not([hidden])");
  if (problem) throw new Error(problem.textContent);
  return (performance.now() - started) / 1000;
}"""
_SCROLL = """async () => {
  const [map, times] = [document.querySelector("#map"), []];
  for (let last = await new Promise(requestAnimationFrame); times.length < 100; ) {
    map.scrollTop += 30;
    const now = await new Promise(requestAnimationFrame);
    times.push((now - last) / 1000);
    last = now;
  }
  return times;
}"""


class Cost(NamedTuple):
    seconds: float
    cpu: float  # of the gateway, the browser and the command together


def _row(title: str, costs: Iterable[Cost]) -> None:
    seconds, cpu = zip(*costs, strict=True)
    cells = " | ".join(f"{statistics.median(each):.2f} | {max(each):.2f}" for each in (seconds, cpu))
    print(f"| {title} | {len(seconds)} | {cells} |", flush=True)


def _cpu_of_children() -> float:
    total = os.times().children_user + os.times().children_system
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            total += sum(child.cpu_times()[:4])
    return total


def _timed(page: Page, selector: str | None, value: str) -> Cost:
    before = _cpu_of_children()
    return Cost(page.evaluate(_TIMED, [selector, value]), _cpu_of_children() - before)


def _frames(page: Page) -> list[Cost]:
    before = _cpu_of_children()
    times = page.evaluate(_SCROLL)
    mean_cpu = (_cpu_of_children() - before) / len(times)
    return [Cost(seconds, mean_cpu) for seconds in times]


def _open(page: Page, /, **place: object) -> Cost:
    return _timed(page, None, urlencode(place))


def _enter(page: Page, selector: str, value: object) -> Cost:
    return _timed(page, selector, str(value))


def _moorage(*arguments: object) -> Cost:
    started, before = time.monotonic(), _cpu_of_children()
    subprocess.run([sys.executable, "-m", "moorage", *map(str, arguments)], check=True, stdout=subprocess.DEVNULL)
    return Cost(time.monotonic() - started, _cpu_of_children() - before)


def philly(page: Page, moves: int, journal: Path) -> None:
    chance = random.Random(1)
    oldest = []
    for view in "overview", "jobs":
        _open(page, view=view, order="oldest", state="running")
        costs = []
        for place in chance.sample(range(1, 1000), moves):
            costs.append(_enter(page, "#slider", place))
            if view == "jobs" and (jobs := page.locator("#jobs .chip").all_inner_texts()):
                oldest.append((jobs[0], f"step:{page.locator('main').get_attribute('data-step')}"))
        _row(f"Philly: a move of the slider, {view}", costs)
    _row("Philly: a job's page at a moment", (_open(page, view="job", job=job, at=at) for job, at in oldest))
    _row("Philly: `explain --at`", (_moorage("explain", job, "--at", at, "--journal", journal) for job, at in oldest))


def large(page: Page, moves: int, _: Path) -> None:
    moves = max(moves // 4, 1)
    chance = random.Random(1)
    _row("Large: the map", (_open(page, view="nodes", resource=name) for name in ("cpu", "memory", "gpu")))
    _row("Large: a frame while the map scrolls", _frames(page))
    _row("Large: a page of jobs", (_open(page, view="jobs", page=400 * n + 1) for n in range(5)))
    terms = "job-9999", "team=t7", "user:u12", "q3 seed=5", "nothing"
    _row("Large: a search, with its pause of 0.2 s", (_enter(page, "[aria-label='Search jobs']", q) for q in terms))
    _row("Large: a job's page", (_open(page, view="job", job=f"job-{n}") for n in range(0, JOBS, JOBS // 5)))
    _open(page, view="overview")
    _row("Large: a move of the slider", (_enter(page, "#slider", n) for n in chance.sample(range(1, 1000), moves)))


def _large_cluster() -> Iterator[dict[str, Any]]:
    """Every GPU is taken, most by a job of its own, and the other jobs wait."""
    chance = random.Random(1)
    for n in range(NODES):
        yield {
            "type": "node.set",
            "time": START,
            "node": f"node-{n}",
            "resources": {"gpu": 8, "cpu": 96, "memory": "1Ti"},
        }
    for n in range(QUEUES):
        yield {"type": "queue.set", "queue": f"q{n}", "quota": {"gpu": 8 * NODES // QUEUES}}
    for n in range(JOBS):
        yield {
            "type": "job.submitted",
            "time": START + n // 100 * 60,
            "job": f"job-{n}",
            "queue": f"q{n % QUEUES}",
            "user": f"u{chance.randrange(500)}",
            "resources": {"gpu": 1 if n // QUEUES % 4 else 2, "cpu": 8, "memory": "64Gi"},
            "labels": {"team": f"t{n % 50}", "seed": chance.randrange(100)},
        }


def _simulate_large(journal: Path) -> None:
    events = journal.with_suffix(".jsonl")
    events.write_text("".join(f"{json.dumps(event)}\n" for event in _large_cluster()))
    _moorage("simulate", events, "--journal", journal)


def _simulate_philly(journal: Path) -> None:
    data = Path(os.environ.get("MOORAGE_TEST_DATA") or Path(__file__).resolve().parents[3] / "shared" / "data")
    files = data / "philly" / "philly.csv.gz", data / "philly" / "philly_vc.csv"
    _moorage("simulate", *files, "--nodes", "80xgpu=8", "--journal", journal)


PARTS: dict[str, tuple[Callable[[Path], None], Callable[[Page, int, Path], None]]] = {
    "philly": (_simulate_philly, philly),
    "large": (_simulate_large, large),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", choices=PARTS)
    parser.add_argument("--journals", type=Path, help="a folder that keeps philly.journal and large.journal")
    parser.add_argument("--moves", type=int, default=20)
    arguments = parser.parse_args()
    print("| | Times | Median (s) | Worst (s) | Median CPU (s) | Worst CPU (s) |\n|---|---:|---:|---:|---:|---:|")
    with tempfile.TemporaryDirectory() as scratch, chromium() as browser:
        for name in [arguments.only] if arguments.only else PARTS:
            simulate, measure = PARTS[name]
            journal = (arguments.journals or Path(scratch)) / f"{name}.journal"
            if not journal.exists():
                simulate(journal)
            with gateway_for(journal) as url, browser.new_page(viewport={"width": 1440, "height": 900}) as page:
                page.set_default_timeout(300_000)
                page.goto(url)
                settle(page)
                measure(page, arguments.moves, journal)


if __name__ == "__main__":
    main()

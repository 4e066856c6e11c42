"""A tour of Moorage on real processes: a gang, backfill, reclaim, an elastic job, a failure and an audit.

It keeps everything in a temporary folder, and needs no broker and no GPU.
"""

import os
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from moorage import Client, Submission
from moorage.cli.describing import describe

MOORAGE = [sys.executable, "-m", "moorage"]
GANG = Path(__file__).resolve().with_name("gang.py")
ELASTIC = GANG.with_name("elastic.py")
PATIENCE_SECONDS = 60


class Tour:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._next_seq = 1

    def gang(self) -> None:
        say("A gang: four tasks start together, each with a GPU of its own, and find their leader.")
        job = self._client.submit([sys.executable, GANG], name="all-reduce", count=4, resources={"gpu": 1})
        self._show_until(job, "finish", outcome="succeeded")
        run("logs", job.job)

    def backfill(self) -> None:
        say(
            "Backfill: `train` holds three of the four GPUs, so `big`, which needs all, gets a reservation.\n"
            "`long` would delay it, and waits. `short` is certain to end in time, and starts around them."
        )
        train = self._client.submit("sleep 5", name="train", resources={"gpu": 3}, time_limit="1m")
        self._show_until(train, "running")
        self._client.submit("sleep 1", name="big", resources={"gpu": 4}, time_limit="1m")
        long = self._client.submit("sleep 1", name="long", resources={"gpu": 1}, time_limit="1h")
        short = self._client.submit("sleep 2", name="short", resources={"gpu": 1}, time_limit="20s")
        self._show_until(short, "running")
        run("jobs")
        self._show_until(long, "finish", outcome="succeeded")

    def reclaim(self, folder: Path) -> None:
        say(
            "Reclaim: two queues are owed two GPUs each. `borrower` takes all four while they are idle.\n"
            "When `owner` wants its two, the borrower is evicted whole, has its grace to save, and resumes later."
        )
        for queue in "vision", "speech":
            self._client.send({"type": "queue.set", "queue": queue, "quota": {"gpu": 2}})
        script = """
            [ -e checkpoint ] && exec echo "resuming from the checkpoint"
            trap 'sleep 1; touch checkpoint; echo checkpoint saved; exit' TERM
            sleep 600 & echo training; wait
        """
        borrower = self._client.submit(
            script, name="borrower", queue="speech", count=2, resources={"gpu": 2}, workdir=folder
        )
        self._show_until(borrower, "running")
        await_output(borrower, "training", times=2)
        run("queues")
        self._client.submit("sleep 1", name="owner", queue="vision", resources={"gpu": 2})
        self._show_until(borrower, "finish", outcome="succeeded")
        run("logs", borrower.job, "--attempt", "1")

    def elastic(self) -> None:
        say(
            "An elastic job: it gives two of its four tasks to `urgent`, and grows back afterwards.\n"
            "Its other tasks run on, and read the job's size from a file."
        )
        job = self._client.submit(
            [sys.executable, ELASTIC], name="elastic", elastic=True, count=4, min_count=1, resources={"gpu": 1}
        )
        self._show_until(job, "running")
        await_output(job, "one of 4", times=4)
        urgent = self._client.submit("sleep 2", name="urgent", priority=10, resources={"gpu": 2})
        self._show_until(urgent, "finish", outcome="succeeded")
        await_output(job, "one of 4", times=8)
        self._client.cancel(job)
        self._show_until(job, "finish", outcome="cancelled")
        run("logs", job.job, "--rank", "0")

    def failure(self) -> None:
        say("A failure: one task of three exits with an error, and the others are stopped.")
        script = 'if [ "$RANK" = 1 ]; then sleep 1; echo "the loss is NaN"; exit 3; fi; exec sleep 600'
        job = self._client.submit(script, name="diverges", count=3)
        self._show_until(job, "finish", outcome="failed")
        run("logs", job.job)

    def audit(self) -> None:
        say("The audit: check the journal's hash chain, make every decision again, and compare.")
        run("replay", "verify")

    def _show_until(self, job: Submission, kind: str, outcome: str | None = None) -> None:
        """Print the decisions as they come, up to the job's decision of this kind."""
        for decision in self._client.decisions(self._next_seq, follow=True):
            self._next_seq = decision.seq + 1
            fields = decision.model_dump()
            if decision.type not in ("accept", "assignments"):
                print(describe(fields), flush=True)
            if fields.get("uid") == job.uid and decision.type in (kind, "finish"):
                if (decision.type, fields.get("outcome")) != (kind, outcome):
                    sys.exit(f"demo: {job.job} ended otherwise than it should")
                return


def say(text: str) -> None:
    print(f"\n\x1b[1m{text}\x1b[0m\n" if sys.stdout.isatty() else f"\n{text}\n", flush=True)


def run(*arguments: str) -> None:
    print(f"\n$ moorage {shlex.join(arguments)}", flush=True)
    subprocess.run([*MOORAGE, *arguments], check=True, timeout=PATIENCE_SECONDS)
    print(flush=True)


def await_output(job: Submission, text: str, times: int) -> None:
    """A task that has started may not have set its signal handler yet."""
    command = [*MOORAGE, "logs", job.job]
    while subprocess.run(command, capture_output=True, text=True).stdout.count(text) < times:
        time.sleep(0.1)


@contextmanager
def cluster(folder: Path) -> Iterator[None]:
    arguments = ["up", "--node", "demo", "--resources", "cpu=8,gpu=4"]
    say("A scheduler and one node, on the embedded log. The node's GPUs are only declared.")
    print(f"$ moorage {shlex.join(arguments)}", flush=True)
    service_log = folder / "up.log"
    with service_log.open("w") as errors:
        # In a session of its own, so that Ctrl-C reaches it once, through us.
        up = subprocess.Popen([*MOORAGE, *arguments], stdout=subprocess.PIPE, stderr=errors, start_new_session=True)
    with up:
        try:
            if not (up.stdout and up.stdout.readline()):
                sys.exit(f"demo: moorage up did not start:\n{service_log.read_text()}")
            yield
        finally:
            up.terminate()
            up.communicate()


def main() -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("demo: stopped"))
    signal.signal(signal.SIGALRM, lambda *_: sys.exit("demo: it has taken far too long"))
    signal.alarm(2 * PATIENCE_SECONDS)
    with tempfile.TemporaryDirectory(prefix="moorage-demo-") as name:
        folder = Path(name)
        os.environ.update(MOORAGE_LOG=f"{folder}/log.sqlite", MOORAGE_CLUSTER="demo", MOORAGE_STATE_DIR=name)
        os.environ["XDG_STATE_HOME"] = name  # for the dashboard's token
        os.environ.pop("CUDA_VISIBLE_DEVICES", None)
        with cluster(folder), Client() as client:
            tour = Tour(client)
            tour.gang()
            tour.backfill()
            tour.reclaim(folder)
            tour.elastic()
            tour.failure()
            tour.audit()


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(130)

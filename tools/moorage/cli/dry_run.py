"""`submit --dry-run`."""

from typing import Any

from moorage.cli.asking import ask
from moorage.cli.output import print_json, print_table, printable

_NODES_SHOWN = 4


def try_submission(event: dict[str, Any], as_json: bool, log: str | None, cluster: str) -> None:
    """A job that would be rejected ends the command as its submission would."""
    import orjson

    from moorage.client import Rejected
    from moorage.client.requests import request_for

    answer = ask(log, cluster, None, "dry-run", event=orjson.loads(request_for(event).record.value))
    if as_json:
        print_json(answer)
    if answer["outcome"] == "rejected":
        raise Rejected(answer["reason"], answer["message"])
    if as_json:
        return
    print("\n".join(map(printable, answer["summary"])))
    if victims := [*answer["evicted"], *answer["shrunk"]]:
        print()
        print_table(
            ["JOB", "QUEUE", "USER", "PRIORITY", "WOULD_BE", "TASKS_LOST", "NODES", "REASON"], map(_victim_row, victims)
        )


def _victim_row(victim: dict[str, Any]) -> list[object]:
    nodes = list(victim["nodes"])
    return [
        *(victim[key] for key in ("job", "queue", "user", "priority")),
        "evicted" if victim["counts"] is None else "shrunk",
        sum(victim["nodes"].values()),
        ",".join(nodes[:_NODES_SHOWN]) + ",..." * (len(nodes) > _NODES_SHOWN),
        victim["reason"],
    ]

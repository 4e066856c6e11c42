"""Asking a question of the journal: in the log, in an exported file, or behind a gateway."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from moorage.cli.reading import EMPTY_JOURNAL, percent_bar, warn, with_log

if TYPE_CHECKING:
    from moorage_journal.ranges import Progress
    from moorage_log.gateway import GatewayLog
    from moorage_log.interface import Log


def ask(log: str | None, cluster: str, journal: Path | None, question: str, **parameters: Any) -> Any:
    """`moorage_views.questions` has the questions."""
    with percent_bar("Reading the journal") as show:
        return with_log(log, cluster, lambda source: _ask_once(source, show, question, parameters), journal)


async def ask_log(log: "Log", question: str, **parameters: Any) -> Any:
    """For a command that has the log open."""
    return await _answer(log, None, question, parameters)


async def _ask_once(log: "Log", show: "Progress", question: str, parameters: dict[str, Any]) -> Any:
    from moorage_schemas.topics import Topic

    if not await log.end(Topic.JOURNAL):
        warn(EMPTY_JOURNAL)
    return await _answer(log, show, question, parameters)


async def _answer(log: "Log", show: "Progress | None", question: str, parameters: dict[str, Any]) -> Any:
    from moorage_log.address import is_gateway

    given = {name: value for name, value in parameters.items() if value is not None}
    if is_gateway(log.address):  # It answers by itself, and keeps the journal from those who may not read it.
        return await cast("GatewayLog", log).ask(question, **given)

    from moorage_views.answers import Answers
    from moorage_views.questions import QUESTIONS

    return await QUESTIONS[question](Answers(log, warn, show), **given)

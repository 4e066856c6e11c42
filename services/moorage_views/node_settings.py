"""What a command has to know before it changes a part of a node's description."""

from moorage_journal.codec import as_json
from moorage_schemas.events import NodeRemoved, NodeSet
from moorage_schemas.reasons import LEASE_EXPIRED, LEASE_RELEASED
from moorage_schemas.topics import Topic
from moorage_schemas.values import shown
from moorage_views.answers import Answers
from moorage_views.errors import NotFound
from moorage_views.listings import Row
from moorage_views.pending import pending_events

_OF_THE_EVENT = {"type", "id", "by", "v", "time"}


async def node_settings(answers: Answers, node: str) -> Row:
    """The fields of the `node.set` that would leave it as it is, once all that is stored has been taken."""
    history, pending = await pending_events(
        answers.log,
        (await answers.view()).history,
        Topic.NODES,
        lambda event: isinstance(event, NodeSet | NodeRemoved) and event.node == node,
    )
    known = history.state.nodes.get(node) or history.state.absent_nodes.get(node)
    settings = as_json(known.spec) if known and known.present else {}
    bad = sorted(known.bad_devices) if known else []
    for event in pending:
        assert isinstance(event, NodeSet | NodeRemoved)
        if event.executor is not None and settings.get("executor") not in (None, event.executor):
            continue  # It will be rejected.
        if isinstance(event, NodeSet):
            settings = event.model_dump(exclude_none=True)
            bad = settings.get("bad_devices", bad)
        else:
            settings, bad = {}, bad if event.reason in (LEASE_EXPIRED, LEASE_RELEASED) else []
    if not settings:
        raise NotFound(f"no node named {shown(node)} is present; `moorage nodes` lists those that are")
    return {name: value for name, value in settings.items() if name not in _OF_THE_EVENT} | {"bad_devices": bad}

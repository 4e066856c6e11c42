"""Queues. Whether they evict is not in them, but in the scheduler's configuration."""

from moorage_importers.fields import Amounts, Fields
from moorage_importers.result import NEVER_EVICTED, Result

_ROOT = "root"
_HIERARCHY = "volcano.sh/hierarchy"
_PLUGINS_WITH_AN_EQUIVALENT = {"priority", "gang", "capacity", "proportion", "drf", "predicates", "binpack"}


def import_queues(queues: dict[str, Fields], configuration: Fields | None, result: Result) -> None:
    actions, plugins = _configured(configuration, result) if configuration else ({"reclaim"}, {"capacity"})
    if queues and not configuration:
        assumed = "without volcano-scheduler.conf, queues are taken to reclaim what they deserve, and not to preempt"
        result.note(next(iter(queues.values())), assumed)
    made: set[str] = set()
    for name, queue in queues.items():
        spec = queue.part("spec")
        parent, weight = spec.text("parent") or None, spec.whole("weight") or 1
        if placed := _by_annotation(queue, made, result):
            parent, weight = placed
        if parent in (None, _ROOT):
            parent = _ROOT if _ROOT in queues and name != _ROOT and not placed else None
        elif parent not in queues and parent not in made:
            result.note(queue, f"its parent {parent} is not in these files, and must be there before it")
        deserved, guarantee = spec.amounts("deserved"), spec.part("guarantee").amounts("resource")
        if deserved and "capacity" not in plugins:
            result.note(queue, "deserved is left out, since only the plugin capacity reads it")
            deserved = {}
        if isinstance(status := queue.raw("status"), dict) and status.get("state") in ("Closed", "Closing"):
            result.note(queue, "it is closed, but takes jobs here; give it a limit of 0 to stop them")
        is_safe = spec.flag("reclaimable") is False
        if is_safe:
            result.note(queue, "reclaimable: false becomes a min_runtime of ten years; elastic jobs still shrink")
        if spec.whole("priority"):
            result.note(queue, "a queue's priority has no equivalent")
        result.queue(
            queue,
            name,
            parent,
            quota=deserved | {key: max(amount, deserved.get(key, 0)) for key, amount in guarantee.items()},
            limit=_limit(queue, result),
            keep=guarantee,
            weight=weight,
            order=spec.choice("dequeueStrategy", {"traverse": "greedy", "fifo": "fifo"}),
            preempt="lower_priority" if "preempt" in actions else "never",
            reclaim="any" if "reclaim" in actions else "never",
            min_runtime=NEVER_EVICTED if is_safe else None,
        )


def _configured(configuration: Fields, result: Result) -> tuple[set[str], set[str]]:
    """Its actions and its plugins."""
    actions = {action.strip() for action in configuration.text("actions").split(",")}
    for action in sorted(actions - {"", "enqueue", "allocate", "backfill", "reclaim", "preempt"}):
        result.note(configuration, f"the action {action} has no equivalent")
    plugins = [plugin for tier in configuration.parts("tiers") for plugin in tier.parts("plugins")]
    for plugin in plugins:
        plugin.skip("enableHierarchy")
        if (name := plugin.text("name")) not in _PLUGINS_WITH_AN_EQUIVALENT:
            result.note(configuration, f"the plugin {name} has no equivalent")
        elif name == "proportion" and "reclaim" in actions:  # which deserves by weight
            result.policy(configuration, rebalance=True)
    return actions, {plugin.text("name") for plugin in plugins}


def _limit(queue: Fields, result: Result) -> Amounts:
    """Volcano reads 0 as unset, but only for CPU and memory."""
    capability = queue.part("spec").amounts("capability")
    limit = {name: amount for name, amount in capability.items() if amount or name not in ("cpu", "memory")}
    if forbidden := [name for name, amount in limit.items() if not amount]:
        result.note(queue, f"a capability of 0 forbids {' and '.join(forbidden)}; leave it out for no limit")
    return limit


def _by_annotation(queue: Fields, made: set[str], result: Result) -> tuple[str | None, int] | None:
    """Its parent and weight. The levels between it and the root become queues, named by their paths."""
    annotations = queue.part("metadata").part("annotations")
    path, weights = annotations.text(_HIERARCHY).split("/"), annotations.text(f"{_HIERARCHY}-weights").split("/")
    if len(path) < 2:
        return None
    if len(weights) != len(path) or not all(weight.strip().isdecimal() and len(weight) < 9 for weight in weights):
        annotations.refuse(f"it must have a whole number for each of {len(path)} levels", f"{_HIERARCHY}-weights")
    parent = None
    for depth in range(2, len(path)):
        if (name := "/".join(path[:depth])) not in made:
            made.add(name)
            result.queue(queue, name, parent, weight=int(weights[depth - 1]))
        parent = name
    return parent, int(weights[-1])

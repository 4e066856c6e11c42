"""YuniKorn's queues.yaml. Queues keep their full names, like root.a.b."""

from typing import NamedTuple

from moorage_importers.fields import Amounts, Fields
from moorage_importers.result import NEVER_EVICTED, Result
from moorage_schemas.values import shown

_ROOT = "root"
_ANYBODY = "*"


class _Inherited(NamedTuple):
    reclaims: bool
    is_safe: bool = False
    users: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()


def import_yunikorn(configuration: Fields, wanted: str | None, result: Result) -> None:
    """A partition has nodes of its own, so it is a cluster here, and only one is imported."""
    configuration.skip("checksum")
    partitions = {one.text("name", "default").lower(): one for one in configuration.parts("partitions")}
    name = wanted.lower() if wanted else "default" if "default" in partitions else next(iter(partitions), "default")
    if name not in partitions:
        configuration.refuse(f"there is no partition {shown(name)}, but only: {', '.join(partitions) or 'none'}")
    for other, partition in partitions.items():
        partition.rename(f"partition {other}")
        if other != name:
            partition.skip(*partition.data)
            listed = top if type(top := partition.raw("queues")) is list else ()
            queues = ", ".join(str(queue.get("name")) for queue in listed if type(queue) is dict)
            result.note(partition, f"it is left out ({queues}); import it into another cluster with --partition")
    _import_partition(partitions[name], result)


def _import_partition(partition: Fields, result: Result) -> None:
    placement = partition.part("nodesortpolicy").choice("type", {"fair": "spread", "binpacking": "pack"})
    result.policy(partition, placement=placement)
    inherited = _Inherited(reclaims=partition.part("preemption").flag("enabled") is not False)
    if inherited.reclaims:
        result.note(partition, "a queue reclaims at once, and also from borrowers of a higher priority")
    top = partition.parts("queues")
    if not top:
        partition.refuse("it has none", "queues")
    user_limit = _user_limit(partition, result)
    if len(top) == 1 and top[0].text("name").lower() == _ROOT:
        _import_queue(top[0], None, inherited, user_limit, result)
        return
    result.queue(partition, _ROOT, None, user_limit=user_limit)
    for queue in top:
        _import_queue(queue, _ROOT, inherited, {}, result)


def _import_queue(queue: Fields, parent: str | None, above: _Inherited, user_limit: Amounts, result: Result) -> None:
    own = queue.text("name").lower() or queue.refuse("a queue must have one", "name")
    name = f"{parent}.{own}" if parent else own
    queue.rename(f"queue {name}")
    resources, children = queue.part("resources"), queue.parts("queues")
    most = _amounts(resources, "max")
    inherited = _with_access(queue, above)._replace(is_safe=_is_safe(queue, result) or above.is_safe)
    if queue.flag("parent") and not children:
        result.note(queue, "no queue is made below it on demand; until you add one, it takes jobs itself")
    settings = {
        "order": "backfill",
        "preempt": "never",
        "reclaim": "any" if above.reclaims else "never",
        "min_runtime": NEVER_EVICTED if inherited.is_safe else None,
    }
    result.queue(
        queue,
        name,
        parent,
        quota=_amounts(resources, "guaranteed"),
        limit=most if any(most.values()) else {},  # YuniKorn ignores one that is all zero.
        user_limit=_user_limit(queue, result) or user_limit,
        **({} if children else settings | {"users": _users(queue, inherited, result)}),
    )
    for child in children:
        _import_queue(child, name, inherited, {}, result)


def _amounts(owner: Fields, key: str) -> Amounts:
    return {"cpu" if name == "vcore" else name: amount for name, amount in owner.amounts(key).items()}


def _is_safe(queue: Fields, result: Result) -> bool:
    properties = queue.part("properties")
    if (order := properties.text("application.sort.policy", "fifo")).lower() != "fifo":
        result.note(queue, f"application.sort.policy {order} has no equivalent")
    policy = properties.choice("preemption.policy", {word: word for word in ("default", "fence", "disabled")})
    if policy == "fence":
        result.note(queue, "preemption.policy fence has no equivalent")
    if policy == "disabled":
        result.note(queue, "preemption.policy disabled becomes a min_runtime of ten years; elastic jobs still shrink")
    return policy == "disabled"


def _with_access(queue: Fields, above: _Inherited) -> _Inherited:
    """An ACL is users, a space, and groups. It also opens all queues below."""
    for key in "submitacl", "adminacl":
        users, _, groups = queue.text(key).partition(" ")
        above = above._replace(users=(*above.users, *_names(users)), groups=(*above.groups, *_names(groups)))
    return above


def _names(text: str) -> list[str]:
    return [name for name in map(str.strip, text.split(",")) if name]


def _users(queue: Fields, access: _Inherited, result: Result) -> list[str] | None:
    if _ANYBODY in (*access.users, *access.groups):
        return None
    if access.users and not access.groups:
        return list(dict.fromkeys(access.users))
    why = f"groups in an ACL ({', '.join(access.groups)}) have no equivalent" if access.groups else "no ACL opens it"
    result.note(queue, f"{why}; it takes anybody's jobs until you give it users")
    return None


def _user_limit(owner: Fields, result: Result) -> Amounts:
    """Only a limit on every user has an equivalent."""
    found: Amounts = {}
    for limit in owner.parts("limits"):
        limit.skip("limit")
        users, groups = limit.texts("users"), limit.texts("groups")
        if _ANYBODY in users:
            found = _amounts(limit, "maxresources")
        else:
            limit.skip(*limit.data)
        if named := [*(user for user in users if user != _ANYBODY), *(f"the group {group}" for group in groups)]:
            result.note(owner, f"limits for {', '.join(named)} have no equivalent")
    return found

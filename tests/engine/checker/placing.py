"""Placing tasks on nodes and devices, by trying every way."""

from tests.engine.checker import hardware


def may_use(books, job, group, name):
    node, wanted, label = books.nodes[name], job.groups[group], hardware.required_label(job)
    is_open = name == job.required_node if job.required_node else name not in books.cordons
    selected = all(node.labels.get(label) in values for label, values in wanted.selector.items())
    flavors = [job.flavors[group]] if group in job.flavors else wanted.flavors
    return (
        is_open
        and selected
        and set(node.taints) <= set(wanted.tolerations)
        and (not flavors or (node.flavor or "") in flavors)
        and not (node.whole_gpus and wanted.resources.get("gpu", 0) % 1000)
        and (not label or label in node.labels)
        and all(node.labels.get(label) == value for label, value in job.domain)
    )


def by_domain(books, label, rooms):
    domains = {}
    for name, room in rooms.items():
        if label in books.nodes[name].labels:
            domains.setdefault(hardware.domain_of(books, label, name), {})[name] = room
    return list(domains.values())


def _where_it_may_be(books, job, rooms):
    """A job that runs keeps the domain of its admission, whatever the levels have become."""
    label = hardware.required_label(job)
    return by_domain(books, label, rooms) if label and not job.domain else [rooms]


def can_place(books, job, counts, rooms):
    wanted = [(group, count) for group, count in counts.items() if count]
    return any(_place(books, job, wanted, some) for some in _where_it_may_be(books, job, rooms))


def _place(books, job, wanted, rooms, first=0):
    if not wanted:
        return True
    (group, count), *rest = wanted
    for position, (node, room) in enumerate(list(rooms.items())[first:], first):
        ways = hardware.ways_to_take(books, job.groups[group].resources, room)
        for amounts in ways if ways and may_use(books, job, group, node) else ():
            left = rooms | {node: dict(room) | {name: room[name] - amount for name, amount in amounts.items()}}
            if _place(books, job, *(([(group, count - 1), *rest], left, position) if count > 1 else (rest, left))):
                return True
    return False


def holds_placement(books, job, placement, rooms, taken=None):
    """A placement is {node: {group: tasks}}. `taken` is what it takes of each node, where that names its devices."""
    return (
        (not placement or any(placement.keys() <= some.keys() for some in _where_it_may_be(books, job, rooms)))
        and all(can_place(books, job, counts, {node: rooms[node]}) for node, counts in placement.items())
        and all(
            rooms[node].get(name, 0) >= amount
            for node, amounts in (taken or {}).items()
            for name, amount in amounts.items()
            if amount
        )
    )

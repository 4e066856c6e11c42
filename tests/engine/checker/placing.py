"""Placing tasks on nodes, by trying every way."""


def may_use(books, job, group, name):
    node, wanted = books.nodes[name], job.groups[group]
    is_open = name == job.required_node if job.required_node else name not in books.cordons
    selected = all(node.labels.get(label) in values for label, values in wanted.selector.items())
    return is_open and selected and set(node.taints) <= set(wanted.tolerations)


def can_place(books, job, counts, rooms):
    wanted = [(group, count) for group, count in counts.items() if count]
    return _place(books, job, wanted, {name: dict(room) for name, room in rooms.items()})


def _place(books, job, wanted, rooms, first=0):
    if not wanted:
        return True
    (group, count), *rest = wanted
    amounts = {name: amount for name, amount in job.groups[group].resources.items() if amount}
    for position, (node, room) in enumerate(list(rooms.items())[first:], first):
        if all(room.get(name, 0) >= amount for name, amount in amounts.items()) and may_use(books, job, group, node):
            left = rooms | {node: room | {name: room[name] - amount for name, amount in amounts.items()}}
            if _place(books, job, *(([(group, count - 1), *rest], left, position) if count > 1 else (rest, left))):
                return True
    return False


def holds_placement(books, job, placement, rooms):
    """A placement is {node: {group: tasks}}."""
    return all(
        node in rooms
        and all(may_use(books, job, group, node) for group in counts)
        and all(rooms[node].get(name, 0) >= amount for name, amount in job.amounts(counts).items() if amount)
        for node, counts in placement.items()
    )

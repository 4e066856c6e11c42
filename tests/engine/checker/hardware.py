"""Devices, flavors and domains. Once GPUs are shared, device 2 is the resource `gpu#2` of its node."""

from collections import Counter
from itertools import combinations, product


def size_of(books, node):
    resources, bad = books.nodes[node].resources, books.bad_devices.get(node, ())
    good = [device for device in range(resources.get("gpu", 0) // 1000) if device not in bad]
    return resources | ({"gpu": len(good) * 1000} if "gpu" in resources else {}) | on_devices(books, good, 1000)


def on_devices(books, devices, gpu):
    """For tasks that each ask for so much."""
    counts = Counter(devices if books.shares_gpus else ())
    return {f"gpu#{device}": min(gpu, 1000) * tasks for device, tasks in counts.items()}


def devices_for(gpu):
    return -(-gpu // 1000)


def held_by(books, task):
    """On its node, of whose size a bad device is no part."""
    resources = task.job.groups[task.group].resources
    if not task.devices:
        return resources
    good = [device for device in task.devices if device not in books.bad_devices.get(task.node, ())]
    return resources | {"gpu": min(resources["gpu"], 1000) * len(good)} | on_devices(books, good, resources["gpu"])


def reserved_on(books, job, counts, devices):
    """`devices` has those of one task after another, by the job's order of groups."""
    held, left = Counter(job.resources(counts)), list(devices)
    for name, group in job.groups.items():
        gpu = group.resources.get("gpu", 0)
        number = devices_for(gpu) * counts.get(name, 0)
        held.update(on_devices(books, left[:number], gpu))
        del left[:number]
    return held


def ways_to_take(books, resources, room):
    """What one task could take of the room. Of devices with equal room, only the first are tried."""
    amounts = {name: amount for name, amount in resources.items() if amount}
    if any(room.get(name, 0) < amount for name, amount in amounts.items()):
        return []
    if not books.shares_gpus or not (gpu := amounts.get("gpu")):
        return [amounts]
    fitting = [name for name, free in room.items() if name.startswith("gpu#") and free >= min(gpu, 1000)]
    ways = {tuple(map(room.get, names)): names for names in combinations(fitting, devices_for(gpu))}
    return [amounts | dict.fromkeys(names, min(gpu, 1000)) for names in ways.values()]


def choices_of(books, job):
    """Every way to give each group a flavor that it accepts, the earlier ones first. Empty text is none."""
    present = sorted({"", *(node.flavor or "" for node in books.nodes.values())})
    options = [group.flavors or present for group in job.groups.values()]
    return [dict(zip(job.groups, way, strict=True)) for way in product(*options)]


def admitted_on(job, decision):
    flavors = {group: (decision.flavors or {}).get(group, "") for group in job.groups}
    return flavors, tuple((decision.domain or {}).items())


def reserved_flavors(job, announcement):
    only = {name: group.flavors[0] for name, group in job.groups.items() if len(group.flavors or ()) == 1}
    return only | (announcement.flavors or {})


def domain_of(books, label, node):
    levels = books.topology_levels
    labels = levels[: levels.index(label) + 1] if label in levels else [label]
    return tuple((each, books.nodes[node].labels.get(each)) for each in labels)


def required_label(job):
    return job.spec.topology and job.spec.topology.required

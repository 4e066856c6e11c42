"""The queues of a random history."""

_TREES = [
    {"default": None},
    {"red": None, "blue": None},
    {"red": None, "blue": None, "default": None},
    {"dept": None, "red": "dept", "blue": "dept", "green": None},
    {"dept": None, "lab": None, "red": "dept", "blue": "dept", "green": "lab", "default": "lab"},
    {"org": None, "dept": "org", "red": "dept", "blue": "dept", "green": "org", "default": None},
    {"org": None, "dept": "org", "lab": "org", "red": "dept", "blue": "dept", "green": "lab"},
]


def tree(rng):
    """The parent of each queue, parents first."""
    if rng.random() < 0.08:
        return {"dept": None} | {f"team{number}": rng.choice([None, "dept"]) for number in range(8)}
    return rng.choices(_TREES, [1, 3, 3, 3, 2, 3, 2])[0]


def queue(history, name, parent):
    rng, chance, profile = history.rng, history.chance, history.profile
    is_leaf = name in history.leaves
    fair = (1 if is_leaf else 2) / max(len(history.leaves), 2)
    fields = {"order": rng.choice(["backfill", "backfill", "backfill", "fifo", "greedy"])}
    if chance(profile.quota * (1 if is_leaf else 0.4)):
        fields["quota"] = _amounts(history, [0, fair / 2, fair, fair, fair, fair, fair * 1.5])
        if chance(profile.keep):
            fields["keep"] = {key: rng.randint(amount // 2, amount) for key, amount in fields["quota"].items()}
    if chance(profile.limit):
        amounts = _amounts(history, [0.3, 0.5, 0.75])
        fields["limit"] = {key: max(amount, fields.get("quota", {}).get(key, 1)) for key, amount in amounts.items()}
    if chance(profile.user_limit):
        fields["user_limit"] = _amounts(history, [0.25, 0.4, 0.6])
    if chance(profile.min_runtime):
        fields["min_runtime"] = rng.choice([3, 15, 60])
    if chance(profile.restraint):
        fields["preempt"] = "never"
    if chance(profile.restraint):
        fields["reclaim"] = rng.choice(["lower_priority", "never"])
    if chance(0.3):
        fields["weight"] = rng.choice([0.5, 2, 2.5])
    if profile.required_node and chance(0.9):
        fields["allow_required_node"] = True
    return {"type": "queue.set", "queue": name, "parent": parent} | fields


def _amounts(history, parts):
    """Parts of the cluster: most often of one resource, and then of its GPUs."""
    rng, resources = history.rng, history.resources
    main = "gpu" if "gpu" in resources else "cpu"
    names = rng.choice([[main], [main], [main], resources, [rng.choice(resources)]])
    return {name: round(history.total[name] * rng.choice(parts)) for name in names}

"""The jobs of a random history."""

_TASKS = {
    ("gpu",): [{"gpu": 1}, {"gpu": 1}, {"gpu": 1}, {"gpu": 2}, {"gpu": 2}, {"gpu": 3}, {"gpu": 4}],
    ("cpu",): [{"cpu": 1}, {"cpu": 1}, {"cpu": 1.5}, {"cpu": 2}, {"cpu": 2}, {"cpu": 3}, {"cpu": 4}],
    ("cpu", "gpu"): [
        *({"cpu": 1}, {"cpu": 2}, {"cpu": 3}, {"cpu": 4}, {"gpu": 1}, {"gpu": 2}),
        *({"cpu": 0.5, "gpu": 1}, {"cpu": 1, "gpu": 1}, {"cpu": 2, "gpu": 1}, {"cpu": 3, "gpu": 2}),
    ],
}


def job(history, name):
    rng, chance, profile = history.rng, history.chance, history.profile
    elastic = chance(profile.elastic)
    flexible = elastic or chance(profile.partial)
    number = rng.choice([2, 2, 3]) if chance(profile.several_groups) else 1
    groups = [_group(history, f"g{place}", flexible, number > 1) for place in range(number)]
    run = {"stop_time": rng.choice([0, 0, 7, 50]) * history.slow_stops}
    fields = {"job": name, "queue": rng.choice(history.leaves), "groups": groups, "run": run}
    if not chance(profile.endless):
        run["duration"] = rng.choice([0, 5, 20, 40, 40, 100, 100])
        if number > 1 and chance(0.4):
            groups[-1]["run"] = {"duration": rng.choice([3, 30])}
        if chance(0.07):
            groups[0]["run"] = {"outcome": "failed"}
            fields["retries"] = 0 if history.calm else rng.randint(0, 2)
    if number > 1 and chance(0.4):
        groups[0]["run"] = groups[0].get("run", {}) | {"stop_time": rng.choice([0, 7]) * history.slow_stops}
    optional = [
        (history.timed, "time_limit", [10, 30, 60, 200]),
        (profile.priority, "priority", [1, 1, 2, 5, -1]),
        (elastic, "elastic", [True]),
        (profile.unpreemptible, "preemptible", [False]),
        (profile.required_node, "required_node", [*history.nodes * 3, history.nodes[0], "n4"]),
        (0.8 if profile.user_limit else 0.1, "user", ["ann", "ann", "bob"]),
        (0 if history.calm else 0.5, "grace", [0, 10]),
        (profile.change / 10, "held", [True]),
        (profile.change / 4, "job", ["again"]),
        (profile.change / 10, "queue", [*history.parents, "nowhere"]),
    ]
    fields |= {key: rng.choice(values) for probability, key, values in optional if chance(probability)}
    return {"type": "job.submitted"} | fields


def _group(history, name, flexible, one_of_several):
    rng, chance = history.rng, history.chance
    tasks = _TASKS[tuple(history.resources[:2])]
    resources = rng.choice(tasks)
    if flexible or one_of_several:
        resources = min(resources, rng.choice(tasks), key=lambda amounts: sum(amounts.values()))
    group = {"name": name, "count": rng.choice([1, 1, 1, 2, 2, 3]), "resources": dict(resources)}
    if flexible and (name == "g0" or chance(0.6)):
        group["min_count"] = rng.choice([1, 1, 1, 2])
        group["count"] = group["min_count"] + rng.choice([1, 2] if one_of_several else [1, 2, 3, 5])
    if "fpga" in history.resources and chance(0.1):
        group["resources"]["fpga"] = 1
    if chance(history.profile.picky):
        group["selector"] = {"zone": rng.choice("ab")}
    if chance(history.profile.picky * 4):
        group["tolerations"] = ["spot"]
    return group

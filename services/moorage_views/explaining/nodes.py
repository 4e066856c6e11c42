"""The words for how the nodes stand for one group."""

from moorage_engine.explain.findings import TASK_SLOTS
from moorage_views.explaining.hardware import of_devices, of_domain
from moorage_views.explaining.phrases import Row, amount, amounts, count, resource, some


def of_nodes(nodes: Row, now: float) -> str:
    return " ".join(filter(None, [_needs_and_causes(nodes), _in_sum(nodes), _bad_devices(nodes), _guess(nodes)]))


def of_cause(cause: Row) -> str:
    """Like "3 are cordoned (a, b and c)"."""
    return f"{cause['count']:,} {_predicate(cause)} ({some(cause['nodes'], cause['count'])})"


def _needs_and_causes(nodes: Row) -> str:
    needs, causes = _needs(nodes), nodes["causes"]
    if not causes:
        return f"{needs}. The cluster has no nodes."
    if nodes["node_count"] == 1 and nodes["room_for"]:
        return f"{needs} on {causes[0]['nodes'][0]}."
    if nodes["node_count"] == 1:
        return f"{needs}. Node {causes[0]['nodes'][0]} {_predicate(causes[0])}."
    return f"{needs}. Of {count(nodes['node_count'], 'node')}, {'; '.join(cause['text'] for cause in causes)}."


def _needs(nodes: Row) -> str:
    tasks, room_for, roomiest = nodes["tasks"], nodes["room_for"], nodes.get("roomiest")
    who = "It" if nodes["group"] == "main" else f"Its group {nodes['group']}"
    level = roomiest and list(roomiest["domain"])[-1]
    if tasks == 1:
        needs = f"{who} needs {amounts(nodes['ask'])} on one node" if nodes["ask"] else f"{who} needs a node"
    else:
        needs = f"{who} needs {count(tasks, 'task')} of {amounts(nodes['ask'])} each"
    if nodes["together"]:
        where = f" in one {level}" if level else ""
        return f"{needs}, which fits by itself, but was not found a place beside its other groups{where}"
    if tasks == 1:
        return needs
    there_is = "the empty nodes would have" if nodes["if_empty"] else "there is"
    if not roomiest or not room_for + nodes["reserved_room_for"]:
        return f"{needs}{f' in one {level}' * bool(level)}, and {there_is} room for {room_for or 'none'}"
    where = of_domain(roomiest["domain"])
    holds = f"{'would hold' if nodes['if_empty'] else 'holds'} {roomiest['room_for'] or 'none'}"
    if reserved := roomiest["reserved_room_for"]:
        holds += f", and {reserved:,} more in reserved room"
    if roomiest["domain_count"] == 1:
        return f"{needs} in one {level}. It could use only {where}, which {holds}"
    best = f"the roomiest of {roomiest['domain_count']:,} is {where}, which {holds}"
    return f"{needs} in one {level}. In all {there_is} room for {room_for or 'none'}, and {best}"


def _in_sum(nodes: Row) -> str:
    if "room_in_sum_for" not in nodes or nodes["tasks"] == 1:
        return ""
    rule = "a part must be on one device" if nodes["ask"]["gpu"] < 1 else "it takes only devices that are wholly free"
    return f"Summed on each node, the GPUs would hold {nodes['room_in_sum_for']:,}, but {rule}."


def _bad_devices(nodes: Row) -> str:
    if not (bad := nodes.get("bad_devices")):
        return ""
    are = "is" if bad["count"] == 1 else "are"
    return f"{count(bad['count'], 'GPU')} {are} bad, and not given out: {of_devices(bad['nodes'], bad['node_count'])}."


def _guess(nodes: Row) -> str:
    for cause in nodes["causes"]:
        if "nearest" in cause:
            guess = f" Did you mean {cause['nearest']}?" if cause["nearest"] else ""
            return f"No node has ever had the flavor {cause['flavors'][0]}.{guess}"
    return ""


def _predicate(cause: Row) -> str:
    one = cause["count"] == 1
    be, have, s = ("is", "has", "s") if one else ("are", "have", "")
    match cause["cause"]:
        case "flavor" if any(cause["flavors"]):
            text = f"{be} not of flavor {some(cause['flavors'], word='or')}"
        case "flavor":
            text = f"{have} a flavor"
        case "selector":
            text = f"lack{s} the label {cause['label']}={some(cause['values'], word='or')}"
        case "taint":
            text = f"{have} the taint {cause['taint']}"
        case "whole_gpus":
            text = f"give{s} out whole GPUs only"
        case "no_domain":
            text = f"lack{s} the label {cause['label']}"
        case "other_domain":
            text = f"{be} outside {of_domain(cause['domain'])}"
        case "cordoned":
            text = f"{be} cordoned"
        case "lease_ended":
            text = f"{have} lost {'its' if one else 'their'} lease"
        case "reserved":
            text = f"{be} reserved" + (f" for {some(cause['reserved_for'])}" if cause["reserved_for"] else "")
        case "has_room":
            text = f"{have} room"
        case _:
            text = _lack(cause)
    return text


def _lack(cause: Row) -> str:
    one, name = cause["count"] == 1, cause["resource"]
    be, have, s = ("is", "has", "s") if one else ("are", "have", "")
    most = f"{'' if one else 'at most '}{amount(name, cause['most'])}" if cause.get("most") else ""
    match cause["cause"]:
        case "too_small":
            return f"{be} too small, with {most}" if most else f"{have} no {resource(name)}"
        case "bad_devices" if most:
            return f"{have} {'only ' * one}{most} that {'works' if cause['most'] == 1 else 'work'}"
        case "bad_devices":
            return f"{have} only bad GPUs"
        case "no_device":
            in_sum = f"{'' if one else 'up to '}{amount(name, cause['in_sum'])}"
            return f"{have} {in_sum} free in sum, but {_in_one_piece(cause)}"
        case _ if name == TASK_SLOTS:
            return f"run{s} as many tasks as a node may"
    return f"{have} {'only ' * one}{most} free" if most else f"{have} no {resource(name)} free"


def _in_one_piece(cause: Row) -> str:
    if not cause["whole"]:
        return f"at most {cause['most']:g} on one device"
    if not cause["most"]:
        return "no whole device"
    return f"{'only' if cause['count'] == 1 else 'at most'} {count(cause['most'], 'whole device')}"

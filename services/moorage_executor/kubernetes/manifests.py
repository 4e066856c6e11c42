"""From a task to its pod."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from copy import deepcopy
from math import ceil

from moorage_executor.errors import CannotRun
from moorage_executor.kubernetes.api import Json
from moorage_executor.kubernetes.nodes import OF_A_FAILING_NODE
from moorage_executor.kubernetes.options import SCHEDULER_NAME, SIZE, TASK, UID
from moorage_executor.running import arguments_of, as_text, by_variable, size_text, task_variables, variables_in
from moorage_schemas.decisions import Assignment
from moorage_schemas.pods import GPU, constraints_of, requests_of
from moorage_schemas.values import held, shown

_LEADER = "moorage/leader"
_LEADERS = "moorage-leaders"
LEADERS_SERVICE = {
    "metadata": {"name": _LEADERS},
    "spec": {"clusterIP": "None", "selector": {_LEADER: "true"}, "publishNotReadyAddresses": True},
}

_FOLDER, _VOLUME = "/var/run/moorage", "moorage"
_OVERCOMMITTED = ("cpu", "memory", "ephemeral-storage")  # Of any other resource, the limit must equal the request.
_EXPANDED = re.compile(r"\$(?=[$(])")


def namespace_of(task: Assignment, namespaces: Sequence[str]) -> str:
    namespace = as_text(task.run.get("namespace") or namespaces[0], "run.namespace")
    if namespace not in namespaces:
        raise CannotRun(f"run.namespace is {shown(namespace)}, but the executor has only {', '.join(namespaces)}")
    return namespace


def pod_of(task: Assignment, namespace: str, origin: str, marks: Json, size: Mapping[str, int], node: Json) -> Json:
    """Its names have a part of the origin, since a wiped log gives out the same ids again."""
    try:
        return _pod_of(task, namespace, f"moorage-{origin[-6:]}", marks | {SIZE: size_text(size)}, node)
    except ValueError as error:
        raise CannotRun(f"run.template: {error}") from None
    except (AttributeError, KeyError, TypeError):
        raise CannotRun("run.template is not laid out as a pod template is") from None


def _pod_of(task: Assignment, namespace: str, prefix: str, marks: Json, node: Json) -> Json:
    template = deepcopy(task.run.get("template") or {"spec": {"containers": [{"name": "task"}]}})
    metadata, spec = template.get("metadata") or {}, template.get("spec", template)
    if not spec.get("containers"):
        raise CannotRun("run.template has no spec.containers")
    if unhonoured := constraints_of(spec).unhonoured:
        raise CannotRun(f"run.template has {unhonoured[0]}, which Moorage cannot honour")
    _take_the_run(task, spec["containers"][0])
    _ask_for({name: held(amount) for name, amount in task.resources.items() if amount}, spec)
    leader = f"{prefix}-job-{task.uid}"
    for container in spec["containers"]:
        _provide(container, task, f"{leader}.{_LEADERS}.{namespace}.svc")
    size = {"path": "size", "fieldRef": {"fieldPath": f"metadata.annotations['{SIZE}']"}}
    spec["volumes"] = [*(spec.get("volumes") or ()), {"name": _VOLUME, "downwardAPI": {"items": [size]}}]
    spec["tolerations"] = [*(spec.get("tolerations") or ()), *_tolerations_for(node)]
    spec |= {"nodeName": task.node, "schedulerName": SCHEDULER_NAME, "restartPolicy": "Never"}
    spec["terminationGracePeriodSeconds"] = ceil(task.grace)
    if "template" not in task.run:
        spec["automountServiceAccountToken"] = False
    labels = {"app.kubernetes.io/managed-by": "moorage", TASK: str(task.id), UID: str(task.uid)}
    if task.rank == 0 and task.group == next(iter(task.counts)):
        spec |= {"hostname": leader, "subdomain": _LEADERS}
        labels[_LEADER] = "true"
    metadata = {
        "name": f"{prefix}-{task.id}",
        "labels": (metadata.get("labels") or {}) | labels,
        "annotations": (metadata.get("annotations") or {}) | marks,
    }
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}


def _take_the_run(task: Assignment, container: Json) -> None:
    run = task.run
    for key, field in ("image", "image"), ("workdir", "workingDir"):
        if run.get(key):
            container[field] = as_text(run[key], f"run.{key}")
    if not container.get("image"):
        raise CannotRun("the job has no run.image, and no run.template with one")
    own = [*(container.get("command") or ()), *(container.get("args") or ())]
    if run.get("command") and run["command"] != own:
        container["command"] = list(map(_literal, arguments_of(run["command"])))
        container.pop("args", None)


def _provide(container: Json, task: Assignment, leader: str) -> None:
    variables: dict[str, Json] = {name: {"value": _literal(text)} for name, text in variables_in(task).items()}
    for name, secret in by_variable(task.run.get("secrets"), "run.secrets").items():
        secret, _, key = as_text(secret, f"run.secrets[{shown(name)}]").partition("/")
        variables[name] = {"valueFrom": {"secretKeyRef": {"name": secret, "key": key or name}}}
    ours = task_variables(task, leader) | {"MOORAGE_SIZE_FILE": f"{_FOLDER}/size"}
    variables |= {name: {"value": _literal(text)} for name, text in ours.items()}
    kept = [variable for variable in container.get("env") or () if variable["name"] not in variables]
    container["env"] = [*({"name": name} | value for name, value in variables.items()), *kept]
    mount = {"name": _VOLUME, "mountPath": _FOLDER, "readOnly": True}
    container["volumeMounts"] = [*(container.get("volumeMounts") or ()), mount]


def _ask_for(decided: dict[str, int], spec: Json) -> None:
    """The first container asks for what the others leave of the decision."""
    if requests_of(spec) == decided:
        return
    first, *others = spec["containers"]
    sidecars = [container for container in spec.get("initContainers") or () if container.get("restartPolicy")]
    left = Counter(decided) - Counter(requests_of({"containers": [*others, *sidecars]}))
    ceilings = (first.get("resources") or {}).get("limits") or {}
    limits = requests_of({"containers": [{"resources": {"limits": ceilings}}]})
    limits = {name: max(amount, left[name]) for name, amount in limits.items() if name in _OVERCOMMITTED}
    limits |= {name: amount for name, amount in left.items() if name not in _OVERCOMMITTED}
    first["resources"] = {"requests": _quantities(dict.fromkeys(limits, 0) | left), "limits": _quantities(limits)}
    asked = requests_of(spec)
    if more := [name for name, amount in asked.items() if amount != decided.get(name)]:
        raise CannotRun(f"run.template's other containers ask for more {more[0]} than the task has")


def _quantities(amounts: Mapping[str, int]) -> dict[str, str]:
    return {GPU if name == "gpu" else name: f"{n}m" if n % 1000 else str(n // 1000) for name, n in amounts.items()}


def _tolerations_for(node: Json) -> list[Json]:
    """The job tolerates its node's taints, or it would not be there. Those of a failing node are still to evict it."""
    return [
        {"key": taint["key"], "operator": "Exists"}
        for taint in node.get("spec", {}).get("taints") or ()
        if not taint["key"].startswith(OF_A_FAILING_NODE)
    ]


def _literal(text: str) -> str:
    """The kubelet would expand $(NAME), and make one $ of two."""
    return _EXPANDED.sub("$$", text)

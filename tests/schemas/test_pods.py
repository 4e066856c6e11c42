from moorage_schemas.pods import constraints_of, requests_of


def container(cpu, **more):
    return {"resources": {"requests": {"cpu": cpu}}} | more


def required(*terms):
    return {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": list(terms)}}}


def test_a_pod_asks_for_its_peak_and_its_overhead():
    spec = {"containers": [container(1), container("500m")], "overhead": {"cpu": "100m"}}
    sidecar = container(1, restartPolicy="Always")
    assert requests_of(spec) == {"cpu": 1600}
    assert requests_of(spec | {"initContainers": [container(2), sidecar]}) == {"cpu": 2600}
    assert requests_of(spec | {"initContainers": [sidecar, container(2)]}) == {"cpu": 3100}


def test_a_limit_stands_for_a_missing_request():
    resources = {"limits": {"cpu": 4, "nvidia.com/gpu": 2}, "requests": {"cpu": 1}}
    assert requests_of({"containers": [{"resources": resources}]}) == {"cpu": 1000, "gpu": 2000}


def test_affinity_narrows_the_selector_or_names_a_node():
    term = {
        "matchExpressions": [{"key": "zone", "operator": "In", "values": ["a", "b"]}],
        "matchFields": [{"key": "metadata.name", "operator": "In", "values": ["n1"]}],
    }
    found = constraints_of({"nodeSelector": {"zone": "b"}, "affinity": required(term)})
    assert (found.selector, found.node, found.unhonoured) == ({"zone": ["b"]}, "n1", [])


def test_what_no_job_can_require_is_named():
    affinity = required({"matchExpressions": [{"key": "zone", "operator": "NotIn", "values": ["a"]}]})
    affinity["podAntiAffinity"] = {"requiredDuringSchedulingIgnoredDuringExecution": [{"topologyKey": "zone"}]}
    assert constraints_of({"affinity": affinity}).unhonoured == [
        "node affinity with the operator NotIn",
        "pod anti-affinity",
    ]

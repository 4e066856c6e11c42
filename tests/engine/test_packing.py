"""Packing on a tenth of the openb cluster. `tools/bench/packing.py` has the whole test."""

import pytest

from tools.bench.packing import METHODS, NODES, given_out, read_pods


@pytest.mark.parametrize("name", ["default", "gpuspec33"])
def test_pack_gives_out_more_gpus_than_first_fit_and_best_fit(test_data, name):
    folder = test_data / "openb"
    pods = read_pods(folder / f"openb_pod_list_{name}.csv")
    first_fit, best_fit, pack = (
        sum(given_out(method, folder / NODES, pods, seed, every=10) for seed in range(2)) for method in METHODS
    )
    assert pack > max(first_fit, best_fit)

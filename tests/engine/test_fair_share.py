import random
from collections import Counter

import pytest

from moorage_engine.decay import Average
from moorage_engine.index.whole import Index
from moorage_engine.vectors import amount_in, vector_of
from moorage_views.explaining import standing_of
from tests.simulating import event, job, node, queue, simulate, verify

HOUR = 3600


def gpus(amount):
    return vector_of([(3, amount)])


def test_an_average_decays_as_the_formula_says_over_many_eras():
    rng, average, half_life = random.Random(1), Average(), 7_001
    now, level, true = 1_700_000_000_000, 0, 0.0
    for _ in range(2000):
        passed = rng.choice([0, 1, 500, half_life, 3 * half_life, 40 * half_life])
        kept = 0.5 ** (passed / half_life)
        now, true = now + passed, true * kept + level * (1 - kept)
        assert amount_in(average.at(now, half_life), 3) == pytest.approx(true, abs=0.51)
        average.set_level(gpus(level := rng.randrange(10**7)), now, half_life)


@pytest.mark.parametrize("time_limit", [None, HOUR])
@pytest.mark.parametrize("weight", [1, 2])
def test_queues_of_jobs_that_take_the_whole_cluster_get_gpu_hours_by_their_weights(weight, time_limit):
    events = [node("n", gpu=8), event("policy.set", usage_half_life=24 * HOUR), queue("a", weight=weight), queue("b")]
    # Jobs of unlike length, so that merely taking turns would not do.
    lengths = {"a": HOUR / 2, "b": HOUR}
    events += [
        job(f"{name}{number}", queue=name, gpu=8, duration=length, time_limit=time_limit)
        for name, length in lengths.items()
        for number in range(int(240 * HOUR / length))
    ]
    run = simulate(events, until=240 * HOUR - 1)
    hours = Counter()
    for admit in run.of("admit"):
        hours[admit["queue"]] += lengths[admit["queue"]] / HOUR
    assert hours.total() == pytest.approx(240, abs=1)
    assert hours["a"] / hours["b"] == pytest.approx(weight, rel=0.1)
    assert not run.of("preempt")


def test_a_stream_of_small_jobs_does_not_starve_a_large_one():
    events = [node("n", gpu=8), event("policy.set", usage_half_life=HOUR), queue("large"), queue("small")]
    events += [job("earlier", queue="large", gpu=8, duration=HOUR, time_limit=HOUR)]
    events += [job(f"s{n}", 1, queue="small", gpu=1, duration=200 + n % 7 * 30, time_limit=600) for n in range(300)]
    events += [job("again", queue="large", gpu=8, duration=60, time_limit=60)]
    run = simulate(events)
    starts = run.starts()
    assert starts["s0"] == HOUR
    # At HOUR the past share of "large" is 1/2, and that of "small" takes at least 0.585 half-lives to catch up.
    assert 1.585 * HOUR < starts["again"] < starts["s299"]
    assert verify(run.journal)["ok"]


def test_another_half_life_goes_on_from_the_average_and_none_forgets_it():
    events = [node("n", gpu=8), event("policy.set", usage_half_life=100), job("past", gpu=8, duration=100)]
    events += [event("policy.set", 100, usage_half_life=1000), job("a", 1100, duration=1)]
    events += [event("policy.set", 1200, usage_half_life=0), job("b", duration=1)]
    events += [event("policy.set", 1300, usage_half_life=5), job("c", duration=1)]
    shares = [admit["figures"].get("past_share") for admit in simulate(events).of("admit")]
    assert shares == [0, 0.25, None, 0]


def test_explain_says_where_rebalancing_stops():
    events = [node("n", gpu=8), event("policy.set", rebalance=True), queue("red"), queue("blue")]
    state = simulate([*events, job("big", queue="red", gpu=6), job("next", 1, queue="blue", gpu=4)], until=1).state
    (holders,) = standing_of(Index(state), state.jobs["next"])["holders"]
    assert holders["protection"] == "even_share"
    assert "queue red, now at 0.75" in holders["text"]

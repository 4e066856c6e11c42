"""What always holds, on random histories. MOORAGE_TEST_SEEDS=5000 runs more of them than CI does."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from moorage_engine.decide import Engine
from moorage_engine.index import Index
from moorage_journal.history import History
from moorage_schemas.decisions import DECISIONS
from tests.engine import oracle
from tests.engine.histories import history
from tests.simulating import simulate, verify

SEEDS = int(os.environ.get("MOORAGE_TEST_SEEDS", "200"))


@pytest.fixture(params=range(0, SEEDS, 50), ids=lambda first: f"from-{first}")
def for_each_seed(request):
    def run(check):
        for seed in range(request.param, min(request.param + 50, SEEDS)):
            try:
                check(seed)
            except Exception as error:
                error.add_note(f"seed {seed}")
                raise

    return run


def picture(state):
    """All of a state that can bear on a later decision, as plain values."""

    def ledger(item):
        return [item.size, item.free, item.timed] + [
            {getattr(key, "job", key).uid: vector for key, vector in part.items()}
            for part in (item.held, item.reserved, item.freed_for)
        ]

    return {
        "counters": (
            state.seq,
            state.last_uid,
            state.last_task,
            state.total,
            repr(state.policy),
            list(state.ids_by_age),
        ),
        "nodes": {n.name: (n.spec, n.number, n.cordon, n.devices, n.ports, ledger(n)) for n in state.nodes.values()},
        "queues": {q.name: (q.spec, ledger(q)) for q in state.queues.values()},
        "jobs": {
            j.name: (
                *(j.phase, j.priority, j.held, j.end, j.waiting_since, j.attempts, j.failures, j.back_offs),
                j.attempt and (list(j.attempt.tasks), j.attempt.promised_end, j.attempt.unstarted),
                j.reservation and j.reservation.announcement,
            )
            for j in state.jobs.values()
        },
        "finished": list(state.finished),
    }


def test_indexes_never_change_a_decision(for_each_seed):
    def rebuild(simulation, step):
        simulation.decider.engine = Engine(simulation.decider.state)  # as a restart does

    def check(seed):
        events = history(seed)
        assert simulate(events, after_step=rebuild).decisions == simulate(events).decisions

    for_each_seed(check)


def test_applying_the_journal_gives_the_state_that_deciding_did(for_each_seed):
    def check(seed):
        pictures = []
        run = simulate(history(seed), after_step=lambda sim, _: pictures.append(_sorted(picture(sim.decider.state))))
        replayed = History()
        for record, expected in zip(run.journal, pictures, strict=True):
            replayed.take(record)
            assert _sorted(picture(replayed.state)) == expected

    for_each_seed(check)


def _sorted(value):
    if isinstance(value, dict):
        return sorted((key, _sorted(item)) for key, item in value.items())
    if isinstance(value, set):
        return sorted(value)
    return [_sorted(item) for item in value] if isinstance(value, list | tuple) else value


def test_every_journal_verifies_and_every_decision_is_in_the_contract(for_each_seed):
    def check(seed):
        run = simulate(history(seed))
        verdict = verify(run.journal)
        assert verdict["first_difference"] is None
        assert verdict["decided_again"] == len(run.journal)
        for decision in run.decisions:
            assert not DECISIONS[decision["type"]].model_validate(decision).model_extra

    for_each_seed(check)


def test_no_job_waits_for_room_that_is_free_and_the_first_has_its_earliest_start(for_each_seed):
    def look(simulation, step):
        state = simulation.decider.state
        seen_queues = set()
        for job in oracle.waiting(state):
            if oracle.is_parked(state, job):
                assert not job.reservation
                continue
            if simulation.decider.engine.index.places[job].line.parked:
                assert len(job.shape.groups) > 1  # only the search for several groups may miss a place
                continue
            order, is_first = state.queues[job.queue].spec.order, job.queue not in seen_queues
            seen_queues.add(job.queue)
            if order == "greedy" or (order == "fifo" and not is_first):
                assert not job.reservation
            elif is_first and state.time >= job.waiting_since + state.policy.reserve_after:
                assert job.reservation
            if len(job.shape.groups) > 1 or (order == "fifo" and not is_first):
                continue
            assert not oracle.could_start_untouched_by_reservations(state, job), job.name
            if is_first and order != "greedy" and set(state.holders) <= {job}:
                start_by = job.reservation and job.reservation.start_by
                earliest = oracle.earliest_guaranteed_start(state, job)
                is_late = any(t.job.attempt.promised_end < t.job.attempt.deadline for t in state.tasks.values())
                if start_by is None or not is_late:
                    assert (start_by and max(start_by, state.time)) == earliest, job.name

    for_each_seed(lambda seed: simulate(history(seed), after_step=look))


def test_decisions_stop_and_then_only_parked_and_held_jobs_wait(for_each_seed):
    def check(seed):
        state = simulate(history(seed), until=10**7).state
        assert state.time < 10**8
        assert not state.tasks
        assert not state.holders
        index = Index(state)
        assert all(job.held or index.places[job].line.parked for job in state.jobs.values())

    for_each_seed(check)


@pytest.mark.parametrize("slow_stops", [False, True])
def test_a_promised_start_is_never_put_off_unless_something_changes(for_each_seed, slow_stops):
    def check(seed):
        promised = {}
        for decision in simulate(history(seed, calm=True, slow_stops=slow_stops)).decisions:
            job = decision.get("job")
            assert decision["type"] != "unreserve"
            if decision["type"] == "reserve" and job in promised:
                assert decision["start_by"] is not None, job
                assert decision["start_by"] < promised[job], job
            if decision["type"] == "reserve" and decision["start_by"] is not None:
                promised[job] = decision["start_by"]
            if decision["type"] == "admit" and job in promised:
                assert decision["time"] <= promised.pop(job) or slow_stops, job
        assert not promised

    for_each_seed(check)


def test_the_same_history_gives_the_same_journal_under_any_hash_seed():
    script = (
        "from tests.engine.histories import history; from tests.simulating import simulate\n"
        "for seed in range(40): print(simulate(history(seed)).journal[-1][-66:])"
    )
    heads = {
        subprocess.check_output(
            [sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": seed}, cwd=Path(__file__).parents[2]
        )
        for seed in ("0", "1", "4242")
    }
    assert len(heads) == 1
    assert len(set(heads.pop().split())) == 40

"""Checking a whole history, and point 5: when events stop, decisions stop, and in the end nobody is left waiting."""

from math import inf

from moorage_simulator.simulation import Simulation
from tests.engine.checker import completeness, witness
from tests.engine.checker.faults import require
from tests.engine.checker.steps import Checker, Record
from tests.simulating import inputs_of

_STEPS_PER_JOB = 60  # after the last event. A job that is never evicted takes three or four


def records_of(simulation):
    moments, steps = [], simulation.run()
    with witness.watching(moments):
        for step in steps:
            engine = simulation.decider.engine
            usage, unplaceable = witness.usage(engine.state), witness.unplaceable(engine.index)
            yield Record(step.time, step.facts, moments.copy(), usage, unplaceable, engine.next_due() <= step.time)
            moments.clear()


def check_history(events, tally=None, after_step=None):
    """Once all is quiet, the tasks that would run for ever are reported as succeeded, until none is left."""
    inputs, checker = inputs_of(events), Checker(tally)
    simulation, books, unplaceable = Simulation(inputs), checker.books, set()
    while True:
        quiet_steps, records = 0, records_of(simulation)
        try:
            for record in records:
                checker.take(record)
                unplaceable = record.unplaceable
                quiet_steps += simulation.taken == len(inputs)
                require(quiet_steps <= _STEPS_PER_JOB * len(events), "decisions never stop", record.facts)
                if after_step:
                    after_step(checker, record)
            checker.wait_until(inf)
        except AssertionError as fault:
            fault.add_note(f"at {books.now / 1000} s")
            raise
        finally:
            records.close()
        if not books.tasks:
            break
        ending = {"type": "tasks.ended", "tasks": list(books.tasks), "outcome": "succeeded"}
        inputs += inputs_of([ending | {"time": books.now // 1000 + 1000}])
    books.now = inf  # so that a job which still backs off counts
    completeness.check_nobody_is_left(checker.scene.of(books), unplaceable)
    return checker.tally

"""What a job's `run` says of its own behaviour, in the simulated executor's keys."""

from moorage_simulator.executor import Behaviour, behaviour_of


def declared_in(run: str) -> Behaviour:
    """A real job may use the same keys for something else, and then declares nothing."""
    behaviour = behaviour_of(run)
    return Behaviour() if behaviour.message else behaviour

"""The garbage collector. A walk over a million jobs would hold decisions up for seconds."""

import gc


def shorten_pauses() -> None:
    """New objects are looked at once, 50,000 at a time, and not again until 100 million more were made than freed."""
    gc.set_threshold(50_000, 2000, 0)


def free_spent_states() -> None:
    """A state is full of cycles, and would otherwise stay until the next walk over all objects."""
    gc.collect()

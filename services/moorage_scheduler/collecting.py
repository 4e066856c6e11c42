"""The garbage collector. A walk over a million jobs would hold decisions up for seconds."""

import gc


def shorten_pauses() -> None:
    """To 300,000 objects, but for a walk over all once 100 million more were made than freed."""
    gc.set_threshold(50_000, 4, 400)


def free_spent_states() -> None:
    """A state is full of cycles, and would otherwise stay until that walk."""
    gc.collect()

"""Tests wait for a condition with a deadline, never for a fixed time."""

import time


def wait_until(condition, what, timeout=30.0, pause=0.02):
    """Return the first true value of `condition()`, or fail and say what did not happen."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {timeout} s in vain for {what}"
        time.sleep(pause)
    return value

"""The scheduling rules, as a pure state machine: no I/O, clock, randomness or floats."""

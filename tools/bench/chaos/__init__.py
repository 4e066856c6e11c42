"""A seeded chaos run with real processes: `python -m tools.bench.chaos --help`."""

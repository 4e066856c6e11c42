"""Coverage-guided fuzzing of the parsers: `python -m tools.bench.fuzz --help`."""

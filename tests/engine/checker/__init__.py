"""A second opinion on every step, from the rules. It shares no search, quota or accounting code with the engine."""

"""The format of the journal, its hash chain, and the state at any step."""

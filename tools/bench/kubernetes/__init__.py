"""A real control plane on loopback, and how fast the executor makes pods there."""

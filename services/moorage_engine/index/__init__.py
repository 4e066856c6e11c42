"""Indexes, which keep the work of a step proportional to what changed.

They are derived from the state and never change a decision: `Index(state)` builds them anew at any time.
"""

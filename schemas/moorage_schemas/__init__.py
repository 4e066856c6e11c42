"""The contract: events in, decisions out.

Nothing is imported here, so that the engine can use `limits` and `reasons` without loading pydantic.
"""

"""The state as plain items, and back. It holds what the facts said, and nothing that can be worked out from that."""

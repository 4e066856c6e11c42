"""The HTTP API and the dashboard: a reader of the journal, and a producer of events."""

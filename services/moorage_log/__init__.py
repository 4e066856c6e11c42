"""The log that events, journal and decisions travel on: Kafka, or a SQLite file."""

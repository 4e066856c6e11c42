"""Prometheus metrics of the services. No label holds a job, a user or free text."""

"""Audit of a journal."""

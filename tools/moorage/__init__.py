"""Moorage: an event-sourced scheduler for shared GPU and batch clusters."""

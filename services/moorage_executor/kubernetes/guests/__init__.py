"""Pods that others make, and that name Moorage as their scheduler."""

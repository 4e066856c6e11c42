"""Executors: they carry out decisions and report what became of the tasks."""

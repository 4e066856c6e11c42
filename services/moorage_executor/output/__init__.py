"""The output of tasks, for a gateway on another machine."""

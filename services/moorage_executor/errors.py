"""Why an executor cannot work, or a task cannot start. Each message names the cause and the way out."""


class ExecutorError(Exception):
    pass


class BadNode(ExecutorError):
    """The options do not describe a node that can exist."""


class NodeTaken(ExecutorError):
    """The node has an executor already."""


class CannotRun(Exception):
    """A task fails before it has a process."""

    def __init__(self, message: str, exit_code: int | None = None) -> None:
        super().__init__(message)
        self.exit_code = exit_code

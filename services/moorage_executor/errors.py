"""Why an executor cannot work. Each message names the cause and the way out."""


class ExecutorError(Exception):
    pass


class BadNode(ExecutorError):
    """The options do not describe a node that can exist."""


class NodeTaken(ExecutorError):
    """The node has an executor already."""

"""What the checker raises."""


class Fault(AssertionError):
    def __init__(self, rule, details):
        super().__init__(f"{rule}: {details}")
        self.rule = rule


def require(holds, rule, *details):
    if not holds:
        raise Fault(rule, ", ".join(map(str, details)))

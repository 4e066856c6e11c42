from tests.running import embedded

__all__ = ["embedded"]

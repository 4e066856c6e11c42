from tests.running import embedded, site

__all__ = ["embedded", "site"]

from tests.running import embedded, live, site

__all__ = ["embedded", "live", "site"]

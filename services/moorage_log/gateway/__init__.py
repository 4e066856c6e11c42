"""The log as a gateway shows it to the holder of a token."""

from moorage_log.gateway.log import GatewayLog

__all__ = ["GatewayLog"]

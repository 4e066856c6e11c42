"""From the values of `--log` and `--cluster` to a log."""

import re
from pathlib import Path

from moorage_log.interface import BadAddress, Log
from moorage_log.security import Security

_CLUSTER = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}")
_BROKER = re.compile(r"(?:[A-Za-z0-9._-]+|\[[0-9A-Fa-f:.]+\]):(?P<port>[0-9]{1,5})")
_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*://|kafka:")
_KAFKA = "kafka://"


def open_log(address: str | None, cluster: str, security: Security | None = None, token: str | None = None) -> Log:
    """Nothing is opened or created until the log is used. Without an address, it is a file in the state folder.

    `security` is for Kafka and a gateway, and `token` for a gateway. Both default to what the environment says.
    """
    if address is not None:
        _refuse_credentials(address)
    if not _CLUSTER.fullmatch(cluster):
        raise BadAddress(
            f"{cluster!r} cannot name a cluster: use up to 100 letters, digits, '.', '_' and '-', "
            "and begin with a letter or a digit"
        )
    # Each log is imported only when it is wanted: loading aiokafka would slow every command on SQLite.
    if address is not None and address.startswith(_KAFKA):
        brokers = _brokers(address)
        from moorage_log.kafka.log import KafkaLog

        return KafkaLog(brokers, cluster, security or Security.from_environment())
    if address is not None and is_gateway(address):
        from moorage_log.gateway import GatewayLog
        from moorage_log.gateway.url import parse_url

        security = security or Security.from_environment()
        return GatewayLog(parse_url(address, token, security), cluster, security)
    from moorage_log.sqlite.log import SqliteLog

    return SqliteLog(default_path() if address is None else _path(address), cluster)


def is_gateway(address: str | None) -> bool:
    return address is not None and address.lower().startswith(("http://", "https://"))


def refuse_gateway(address: str | None, command: str) -> None:
    """For what writes the log's outputs, or runs tasks: no token allows that."""
    if is_gateway(address):
        raise BadAddress(
            f"`moorage {command}` needs the log itself, not a gateway: give --log kafka://host:port or a SQLite file"
        )


def default_path() -> Path:
    import platformdirs

    return platformdirs.user_state_path("moorage", appauthor=False) / "log.sqlite"


def _refuse_credentials(address: str) -> None:
    """Every other error would repeat them."""
    if is_gateway(address):
        if "@" in address.partition("#")[0]:
            raise BadAddress("a gateway's address takes no user or password: set MOORAGE_TOKEN or MOORAGE_TOKEN_FILE")
    elif "#token=" in address:
        raise BadAddress("only a gateway's address takes a token, and it begins with http:// or https://")
    elif "@" in address and _URL.match(address):
        raise BadAddress("a log's address takes no credentials: set MOORAGE_SASL_USERNAME and MOORAGE_SASL_PASSWORD")


def _brokers(address: str) -> list[str]:
    brokers = address.removeprefix(_KAFKA).removesuffix("/").split(",")
    if not all((match := _BROKER.fullmatch(broker)) and 0 < int(match["port"]) < 65536 for broker in brokers):
        raise BadAddress(f"{address!r} cannot name a log: write kafka://host:port[,host:port], with ports up to 65535")
    return brokers


def _path(address: str) -> Path:
    if _BROKER.fullmatch(address.partition(",")[0]):
        raise BadAddress(f"{address!r} looks like a broker: write {_KAFKA}{address}, or ./{address} for a file")
    if not address or "\0" in address or _URL.match(address):
        raise BadAddress(
            f"{address!r} cannot name a log: give kafka://host:port, a gateway's URL or the path of a SQLite file"
        )
    try:
        return Path(address).expanduser().absolute()
    except RuntimeError:
        raise BadAddress(f"{address!r} cannot name a log: there is no such home folder") from None

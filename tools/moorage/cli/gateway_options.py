"""The options of a gateway, which `up` takes too."""

from pathlib import Path
from typing import Annotated

import typer

from moorage.cli.errors import Failure, Status
from moorage_gateway.options import DEFAULT_PORT, GatewayOptions

PortOption = Annotated[
    int | None,
    typer.Option(
        "--port", min=0, max=65_535, metavar="N", help=f"The gateway's; 0 picks one. Default: {DEFAULT_PORT}."
    ),
]
HostOption = Annotated[
    str, typer.Option("--host", metavar="HOST", help="The gateway's address. Off loopback, every read needs a token.")
]
TokensOption = Annotated[
    Path | None,
    typer.Option(
        "--tokens",
        envvar="MOORAGE_GATEWAY_TOKENS",
        metavar="PATH",
        help="The file with the hashes of the tokens. Default: in your state folder.",
    ),
]
RequireTokenOption = Annotated[
    bool, typer.Option("--require-token", help="Reads need a token on loopback too, as they should behind a proxy.")
]
AllowHostOption = Annotated[
    list[str] | None,
    typer.Option("--allow-host", metavar="NAME[:PORT]", help="A further name in the gateway's URL, as of a proxy."),
]
CertificateOption = Annotated[
    Path | None, typer.Option("--certificate", metavar="PATH", help="Serve HTTPS with this chain, in PEM format.")
]
KeyOption = Annotated[
    Path | None, typer.Option("--key", metavar="PATH", help="The certificate's key. Default: in its file.")
]


def tokens_path(given: Path | None) -> Path:
    from moorage_gateway.tokens import default_path

    return default_path() if given is None else given.absolute()


def gateway_options(
    port: int | None,
    host: str,
    tokens: Path | None,
    require_token: bool,
    allowed_hosts: list[str] | None,
    certificate: Path | None,
    key: Path | None,
) -> GatewayOptions:
    from moorage_gateway.listening import check_certificate, name_in

    for allowed in allowed_hosts or ():
        if not name_in(allowed):
            raise Failure(f'--allow-host: "{allowed}" is not NAME or NAME:PORT', Status.USAGE)
    options = GatewayOptions(
        tokens_path(tokens), host, port, tuple(allowed_hosts or ()), require_token, certificate, key
    )
    check_certificate(options)
    return options


def as_flags(options: GatewayOptions) -> list[str]:
    """For a gateway that is given its socket."""
    files = {"tokens": options.tokens, "certificate": options.certificate, "key": options.key}
    return [
        f"--host={options.host}",
        *(f"--{name}={path}" for name, path in files.items() if path),
        *(f"--allow-host={host}" for host in options.allowed_hosts),
        *(["--require-token"] if options.require_token else []),
    ]

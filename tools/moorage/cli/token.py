"""`token create`, `list` and `revoke`. They work on the gateway's file, and a running gateway follows it."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from moorage.cli.errors import Failure, Status
from moorage.cli.gateway_options import TokensOption, tokens_path
from moorage.cli.options import JsonOption, duration_option
from moorage.cli.output import note, print_json, print_table

if TYPE_CHECKING:
    from moorage_gateway.tokens import Token

app = typer.Typer(help="Make, list and revoke the gateway's tokens, on its machine.", no_args_is_help=True)

# Every command takes these. A token is good at each gateway that has its file.
_Log = Annotated[str | None, typer.Option("--log", hidden=True)]
_Cluster = Annotated[str | None, typer.Option("--cluster", hidden=True)]


@app.command()
def create(
    user: Annotated[str, typer.Argument(metavar="USER", help="Whose it is: the `user` of its jobs.")],
    role: Annotated[
        Literal["read", "submit", "admin"],
        typer.Option("--role", help="submit: also change one's own jobs. admin: anything."),
    ] = "submit",
    expires: Annotated[float | None, duration_option("--expires", "After this long. Default: never.")] = None,
    as_json: JsonOption = False,
    tokens: TokensOption = None,
    log: _Log = None,
    cluster: _Cluster = None,
) -> None:
    """Print a new token. Only its hash is kept, so it cannot be shown again."""
    from moorage_gateway.tokens import Role, changing, new_token
    from moorage_schemas.fields import check_name

    try:
        text, token = new_token(check_name(user), Role(role), expires)
    except ValueError as error:
        raise Failure(f"USER: {error}", Status.USAGE) from None
    with changing(tokens_path(tokens)) as stored:
        stored[token.id] = token
    if as_json:
        print_json(_row(token) | {"token": text})
    else:
        print(text)


@app.command("list")
def list_tokens(
    as_json: JsonOption = False, tokens: TokensOption = None, log: _Log = None, cluster: _Cluster = None
) -> None:
    """List the tokens, without their secrets."""
    from moorage.cli.listings import show_time
    from moorage_gateway.tokens import read_tokens

    stored = read_tokens(tokens_path(tokens)).values()
    if as_json:
        print_json(list(map(_row, stored)))
        return
    print_table(
        ["ID", "USER", "ROLE", "CREATED", "EXPIRES"],
        (
            [
                each.id,
                each.user,
                each.role,
                show_time(each.created),
                "expired" if each.has_expired else show_time(each.expires),
            ]
            for each in stored
        ),
    )


@app.command()
def revoke(
    id: Annotated[str | None, typer.Argument(metavar="[ID]", help="As `moorage token list` shows it.")] = None,
    user: Annotated[str | None, typer.Option("--user", metavar="USER", help="All tokens of this user.")] = None,
    tokens: TokensOption = None,
    log: _Log = None,
    cluster: _Cluster = None,
) -> None:
    """Revoke a token at once. Its user's jobs go on."""
    from moorage_gateway.tokens import changing

    if (id is None) == (user is None):
        raise Failure("give either an ID or --user", Status.USAGE)
    with changing(path := tokens_path(tokens)) as stored:
        revoked = [stored.pop(token.id) for token in list(stored.values()) if id == token.id or user == token.user]
    if not revoked:  # The message leaves the ID out, since it may be a whole token.
        raise Failure(f"{path} has no such token; `moorage token list` shows their IDs and users")
    for token in revoked:
        note(f"revoked {token.id}, of {token.user}")


def _row(token: "Token") -> dict[str, Any]:
    return {name: value for name, value in token._asdict().items() if name != "sha256"}

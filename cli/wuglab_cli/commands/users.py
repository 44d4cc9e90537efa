"""The `wuglab users` commands. They connect to the database directly, so the first admin needs no token."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Annotated

import typer

from wuglab.client.connection import attach_embedded_stack, is_remote_server
from wuglab.client.home import HomeDirectory, read_json_or_empty
from wuglab.client.installs import require_extra
from wuglab.errors import WuglabError
from wuglab_cli import terminal
lazy from wuglab_db import schema, users
lazy from wuglab_db.database import Database, Transaction

app = typer.Typer(help="Add and remove people, and issue and revoke their tokens.", no_args_is_help=True)

_ADMIN_HELP = "May cancel, retry and delete anyone's studies."
_WEIGHT_HELP = "Their share of the cluster, relative to others'."


@contextmanager
def _begin_transaction() -> Iterator[Transaction]:
    require_extra("server")
    with ExitStack() as exit_stack:
        if not (database_url := os.environ.get("WUGLAB_DATABASE_URL")):
            if is_remote_server():
                raise WuglabError("run this on the lab's server, where WUGLAB_DATABASE_URL is set")
            home = HomeDirectory()
            exit_stack.enter_context(attach_embedded_stack(home))
            database_url = read_json_or_empty(home.servers_file)["environment"]["WUGLAB_DATABASE_URL"]
        database = Database(database_url)
        schema.require_current_schema(database)
        with database.begin_transaction() as tx:
            yield tx


def _print_token(name: str, token: str) -> None:
    terminal.print_stderr(f"{name}'s token, which is shown only now:")
    terminal.print_stdout(token)


@app.command("list")
def list_users() -> None:
    """List the lab's people, with the numbers of their tokens."""
    with _begin_transaction() as tx:
        all_users = users.list_users(tx)
    rows = [
        [user.name, "admin" if user.admin else "", f"{user.weight:g}", ", ".join(map(str, user.tokens))]
        for user in all_users
    ]
    terminal.print_table("", ["name", "role", "weight", "tokens"], rows)


@app.command("add")
def add_user(
    name: str,
    admin: Annotated[bool, typer.Option("--admin", help=_ADMIN_HELP)] = False,
    weight: Annotated[float, typer.Option(help=_WEIGHT_HELP)] = 1,
) -> None:
    """Add a person, and print their first token."""
    with _begin_transaction() as tx:
        users.add_user(tx, name, admin=admin, weight=weight)
        token = users.issue_token(tx, name)
    _print_token(name, token)


@app.command("set")
def update_user(
    name: str,
    admin: Annotated[bool | None, typer.Option(help=_ADMIN_HELP)] = None,
    weight: Annotated[float | None, typer.Option(help=_WEIGHT_HELP)] = None,
) -> None:
    """Change a person's role or weight."""
    with _begin_transaction() as tx:
        users.update_user(tx, name, admin=admin, weight=weight)


@app.command("remove")
def remove_user(name: str) -> None:
    """Remove a person and their tokens. Their studies stay."""
    with _begin_transaction() as tx:
        users.remove_user(tx, name)


@app.command("token")
def issue_token(name: str) -> None:
    """Issue another token, and print it."""
    with _begin_transaction() as tx:
        token = users.issue_token(tx, name)
    _print_token(name, token)


@app.command("revoke")
def revoke_tokens(
    name: str, number: Annotated[int | None, typer.Argument(help="By default, all of them.")] = None
) -> None:
    """Revoke one of a person's tokens, or all."""
    with _begin_transaction() as tx:
        revoked_count = users.revoke_tokens(tx, name, number)
    terminal.print_stdout(f"Revoked {revoked_count} of {name}'s tokens.")

"""The `wuglab up` command."""

from typing import Annotated

import typer

from wuglab.client.home import HomeDirectory, read_json_or_empty
from wuglab.client.installs import require_extra
from wuglab_cli import terminal
from wuglab_cli.commands.options import PortOption, SlotsOption
lazy from wuglab_cli.stack.up import run_embedded_stack

app = typer.Typer()


def print_flower_login() -> None:
    """Print Flower's URL and login. The password is printed only to a terminal, never to a log."""
    home = HomeDirectory()
    if terminal.stderr_console.file.isatty():
        password = read_json_or_empty(home.secrets_file)["flower_password"]
    else:
        password = f"in {home.secrets_file}"
    url = read_json_or_empty(home.servers_file)["flower"]
    terminal.print_stderr(f"Flower: {url}/tasks (user wuglab, password {password})")


@app.command("up")
def start_stack(
    port: PortOption = 8000,
    flower_port: PortOption = 5555,
    slots: SlotsOption = None,
    on_demand: Annotated[bool, typer.Option(hidden=True)] = False,
) -> None:
    """Run Postgres, Redis, the API, the scheduler, a worker and Flower on this machine, until Ctrl-C."""
    require_extra("worker")
    home = HomeDirectory()

    def print_addresses() -> None:
        url = read_json_or_empty(home.client_file)["url"]
        terminal.print_stderr(f"Pages and API: {url} (sign in with the token in {home.client_file})")
        print_flower_login()
        terminal.print_stderr(f"Postgres and Redis are on private sockets, named in {home.servers_file}")
        terminal.print_stderr(f"Logs: {home.log_directory}\nReady. Ctrl-C stops everything.")

    run_embedded_stack(
        home, port=port, flower_port=flower_port, slots=slots, on_demand=on_demand, on_ready=print_addresses
    )

"""Postgres and Redis, on private Unix sockets."""

import os
import pwd
import shutil
import signal
import subprocess
from pathlib import Path
from typing import Any
from urllib.parse import quote

from wuglab.errors import WuglabError
from wuglab_cli.stack import binaries
from wuglab_cli.supervisor import Program


def _get_postgres_account() -> pwd.struct_passwd | None:
    """Return the account to switch to under root, as which Postgres refuses to run; otherwise None."""
    if os.geteuid() != 0:
        return None
    try:
        return pwd.getpwnam("postgres")
    except KeyError:
        return pwd.getpwnam("nobody")


def _prepare_private_directory(directory: Path) -> tuple[str, dict[str, Any]]:
    """Create `directory` for Postgres's account. Return the path to pass to Postgres, and its Popen options."""
    directory.mkdir(mode=0o700, exist_ok=True)
    if (account := _get_postgres_account()) is None:
        return str(directory), {}
    if directory.stat().st_uid != account.pw_uid:
        for path in (directory, *directory.rglob("*")):
            os.chown(path, account.pw_uid, account.pw_gid, follow_symlinks=False)
    # The account cannot traverse root's home directory, but it can use an inherited file descriptor.
    descriptor = os.open(directory, os.O_RDONLY)
    user_options = {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": [], "cwd": "/"}
    return f"/proc/self/fd/{descriptor}", {**user_options, "pass_fds": [descriptor]}


def _initialise_data_directory(data_directory: Path) -> None:
    temporary_directory = data_directory.with_suffix(".new")
    shutil.rmtree(temporary_directory, ignore_errors=True)
    data_path, popen_options = _prepare_private_directory(temporary_directory)
    command = [str(binaries.find_postgres_directory(None) / "initdb"), "-D", data_path]
    command += ["-U", "wuglab", "--auth=trust", "--encoding=UTF8", "--locale=C"]
    process = subprocess.run(command, capture_output=True, text=True, **popen_options)
    if process.returncode:
        raise WuglabError(f"Postgres could not set up {data_directory}:\n{process.stderr}")
    temporary_directory.rename(data_directory)


def prepare_postgres(data_directory: Path, socket_directory: Path) -> tuple[Program, str]:
    """Return the Postgres program and its URL. `data_directory` is initialised if it does not exist."""
    if not data_directory.exists():
        _initialise_data_directory(data_directory)
    bin_directory = binaries.find_postgres_directory((data_directory / "PG_VERSION").read_text().strip())
    runtime_directory = socket_directory / "postgres"
    _prepare_private_directory(runtime_directory)
    data_path, popen_options = _prepare_private_directory(data_directory)
    command = [str(bin_directory / "postgres"), "-D", data_path, "-k", str(runtime_directory), "-p", "5432"]
    command += ["-c", "listen_addresses=", "-c", "max_connections=300", "-c", "log_min_error_statement=panic"]
    program = Program(
        name="postgres",
        command=command,
        stop_signal=signal.SIGINT,
        stop_timeout=60,
        popen_options=popen_options,
    )
    return program, f"postgresql://wuglab@/postgres?host={quote(str(runtime_directory))}&port=5432"


def prepare_redis(socket_directory: Path) -> tuple[Program, str]:
    """Return the Redis program, with persistence disabled, and its URL."""
    runtime_directory = socket_directory / "redis"
    runtime_directory.mkdir(mode=0o700)
    socket_path = runtime_directory / "socket"
    command = [str(binaries.find_redis_executable()), "--port", "0", "--unixsocket", str(socket_path)]
    command += ["--save", "", "--dir", str(runtime_directory)]
    return Program(name="redis", command=command), f"redis+socket://{socket_path}"

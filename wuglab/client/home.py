"""WUGLAB_HOME: the embedded stack's files and locks."""

import fcntl
import json
import os
from pathlib import Path
from typing import IO, Any

import platformdirs

STACK_LOCK = "stack.lock"
"""Held exclusively by the running stack."""
CLIENTS_LOCK = "users.lock"
"""Held in shared mode by every attached client."""


class HomeDirectory:
    def __init__(self) -> None:
        path = os.environ.get("WUGLAB_HOME") or platformdirs.user_data_path("wuglab")
        self.path = Path(path).expanduser().resolve()
        self.client_file = self.path / "client.json"
        """The API's URL and token. Written once the stack is ready."""
        self.servers_file = self.path / "servers.json"
        """Flower's URL, and the environment variables of the stack's services."""
        self.log_directory = self.path / "logs"
        self.stack_log_file = self.log_directory / "stack.log"
        """The output of a stack that was started on demand."""
        self.secrets_file = self.path / "secrets.json"
        self.database_directory = self.path / "postgres"
        self.store_directory = self.path / "store"

    def create_directories(self) -> None:
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        for directory in (self.log_directory, self.store_directory):
            directory.mkdir(mode=0o700, exist_ok=True)

    def acquire_lock(self, filename: str, *, shared: bool = False, blocking: bool = False) -> IO[str] | None:
        """Return an open file that holds the lock until it is closed, or None if a conflicting lock is held."""
        lock_file = (self.path / filename).open("a")
        mode = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
        try:
            fcntl.flock(lock_file, mode if blocking else mode | fcntl.LOCK_NB)
        except BlockingIOError:
            lock_file.close()
            return None
        return lock_file

    def is_locked(self, filename: str) -> bool:
        """Return whether `filename` is locked exclusively."""
        if lock_file := self.acquire_lock(filename, shared=True):
            lock_file.close()
        return lock_file is None


def write_private_json(path: Path, value: Any) -> None:
    """Write `value` to `path` atomically, with mode 0600."""
    temporary_path = path.with_suffix(".new")
    with os.fdopen(os.open(temporary_path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as file:
        json.dump(value, file)
    temporary_path.replace(path)


def read_json_or_empty(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_text()))
    except FileNotFoundError:
        return {}

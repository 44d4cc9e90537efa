"""Locating the Postgres and Redis executables, or installing conda-forge's builds into a cache."""

import asyncio
import fcntl
import os
import re
import shutil
import stat
import subprocess
import sys
from pathlib import Path

import platformdirs
lazy import rattler

from wuglab.errors import WuglabError

MIN_POSTGRES_VERSION = 14
_INSTALL_MARKER = "installed"


def find_postgres_directory(major_version: str | None) -> Path:
    """Return the directory of Postgres's executables: those of `major_version`, or else the newest.

    An existing data directory requires the major version that created it.
    """
    executables = [
        *Path("/usr/lib/postgresql").glob("*/bin/postgres"),
        *Path("/usr").glob("pgsql-*/bin/postgres"),
    ]
    if path_executable := shutil.which("postgres"):
        executables.append(Path(path_executable).resolve())
    if major_version:
        executables += _get_cache_directory().glob("postgresql*/bin/postgres")
    directories = {
        _read_major_version(path): path.parent for path in reversed(executables) if _is_usable(path)
    }
    version = int(major_version) if major_version else max(directories, default=0)
    if version in directories and version >= MIN_POSTGRES_VERSION:
        return directories[version]
    package_spec = f"postgresql {major_version}.*" if major_version else "postgresql"
    return _ensure_installed(f"postgresql{major_version or ''}", package_spec)


def find_redis_executable() -> Path:
    if executable := shutil.which("valkey-server") or shutil.which("redis-server"):
        return Path(executable)
    return _ensure_installed("valkey", "valkey-server") / "valkey-server"


def _is_usable(executable: Path) -> bool:
    is_cached = executable.is_relative_to(_get_cache_directory())
    if is_cached and not (executable.parent.parent / _INSTALL_MARKER).exists():
        return False
    # Under root, Postgres runs as another user, who needs search permission on every parent directory.
    return os.geteuid() != 0 or all(parent.stat().st_mode & stat.S_IXOTH for parent in executable.parents)


def _read_major_version(executable: Path) -> int:
    stdout = subprocess.run([executable, "--version"], capture_output=True, text=True).stdout
    match = re.search(r"\) (\d+)", stdout)
    return int(match[1]) if match else 0


def _get_cache_directory() -> Path:
    if os.geteuid() == 0:
        return Path("/var/cache/wuglab")
    return platformdirs.user_cache_path("wuglab") / "servers"


def _ensure_installed(prefix_name: str, package_spec: str) -> Path:
    """Install `package_spec` in the cache under `prefix_name` if it is absent, and return its `bin` directory."""
    prefix = _get_cache_directory() / prefix_name
    # Rattler starts threads, which are unsafe in the process that forks the stack, so it runs in a subprocess.
    command = [sys.executable, "-P", "-m", __name__, package_spec, str(prefix)]
    if not (prefix / _INSTALL_MARKER).exists() and subprocess.run(command, umask=0o022).returncode:
        raise WuglabError(
            f"could not get {package_spec} from conda-forge; install it with your package manager instead"
        )
    return prefix / "bin"


async def _install_package(package_spec: str, prefix: Path) -> None:
    prefix.mkdir(parents=True, exist_ok=True)
    with (prefix.parent / "lock").open("a") as lock_file:
        fcntl.flock(lock_file, fcntl.LOCK_EX)
        if not (prefix / _INSTALL_MARKER).exists():
            print(f"Installing {package_spec} from conda-forge, once, into {prefix}", file=sys.stderr)
            records = await rattler.solve(
                ["conda-forge"], [package_spec], virtual_packages=rattler.VirtualPackage.detect()
            )
            await rattler.install(records, prefix, cache_dir=prefix.parent / "packages", show_progress=False)
            (prefix / _INSTALL_MARKER).touch()


if __name__ == "__main__":
    asyncio.run(_install_package(sys.argv[1], Path(sys.argv[2])))
    # Interpreter finalisation can crash while Rattler's threads are terminating.
    os._exit(0)

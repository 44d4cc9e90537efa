"""Durable writes to the shared directory. A path must be synced to disk before Postgres refers to it."""

import os
from pathlib import Path


def rename_durably(source: Path, target: Path) -> None:
    """Sync the file or directory tree `source`, rename it to `target`, and sync the new directory entry."""
    for path in [*source.rglob("*"), source]:
        _sync_path(path)
    target.parent.mkdir(exist_ok=True)
    source.rename(target)
    _sync_path(target.parent)


def _sync_path(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)

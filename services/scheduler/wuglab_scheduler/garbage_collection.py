"""Garbage collection of the store."""

import shutil
from pathlib import Path

from wuglab_db import dispatch
from wuglab_db.database import Database


def delete_unreferenced_directories(database: Database, store: Path) -> None:
    """Delete the directories in `store` of ended attempts, old checkpoints and deleted models."""
    # The listing precedes the query, so the snapshot includes the attempt that created each listed directory.
    directories = [*store.glob("attempts/*"), *store.glob("models/*")]
    with database.begin_transaction() as tx:
        references = dispatch.get_referenced_paths(tx)
    references |= {Path(path).parent.as_posix() for path in references}
    for directory in directories:
        attempt_id = directory.name.rpartition(".")[2]
        if attempt_id not in references and directory.relative_to(store).as_posix() not in references:
            shutil.rmtree(directory, ignore_errors=True)

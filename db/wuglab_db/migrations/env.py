"""Alembic's entry point. It runs inside the transaction that `wuglab_db.schema` opened."""

from alembic import context

from wuglab_db.tables import Lab

context.configure(connection=context.config.attributes["connection"], target_metadata=Lab.metadata)
context.run_migrations()

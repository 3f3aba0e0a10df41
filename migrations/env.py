"""Alembic's entry point. `keepcoding.store.schema` hands it an open transaction."""

from alembic import context

from keepcoding.store.tables import metadata

context.configure(
    connection=context.config.attributes["connection"], target_metadata=metadata, render_as_batch=True
)
context.run_migrations()

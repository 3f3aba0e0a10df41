"""A project records how each of its `doneWhen` items is proved."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("projects", sa.Column("requirements", sa.JSON(), nullable=False, server_default="[]"))

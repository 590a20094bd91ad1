"""The index says which cases have something raised that no member of staff has followed up."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column(
        "cases", sa.Column("unattended", sa.Integer(), nullable=False, server_default="0")
    )

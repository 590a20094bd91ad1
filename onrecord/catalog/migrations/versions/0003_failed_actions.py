"""The index says which cases had an action fail, and which rejections have lapsed."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("cases", sa.Column("superseded_by", sa.Text()))
    op.add_column(
        "cases", sa.Column("failed_actions", sa.Integer(), nullable=False, server_default="0")
    )

"""The access log says how each request was answered."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("access_log", sa.Column("outcome", sa.Text()))
    op.add_column("access_log", sa.Column("status", sa.Integer()))

"""Tokens and sessions can be limited to some rubrics, and an erased case keeps its rubric."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("tokens", sa.Column("rubrics", sa.JSON()))
    op.add_column("sessions", sa.Column("rubrics", sa.JSON()))
    op.add_column("forgotten", sa.Column("rubric", sa.Text()))

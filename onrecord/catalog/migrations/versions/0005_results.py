"""Encrypted summaries of cases, and what finds and sorts them.

A migration has no keys. It marks every case as not summarised, and the client catches up.
"""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

_CaseId = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
_Time = sa.DateTime(timezone=True)


def _required(name: str, type: Any) -> sa.Column[Any]:
    return sa.Column(name, type, nullable=False)


def _of_cases(name: str, key: tuple[str, ...], *columns: sa.Column[Any], **options: Any) -> None:
    op.create_table(
        name,
        _required("case_id", _CaseId),
        *columns,
        sa.PrimaryKeyConstraint(*key, name=f"pk_{name}"),
        sa.ForeignKeyConstraint(
            ["case_id"], ["cases.case_id"], name=f"fk_{name}_case_id", ondelete="CASCADE"
        ),
        **options,
    )


def _index(table: str, *columns: str) -> None:
    op.create_index(f"ix_{table}_{'_'.join(columns)}", table, list(columns))


def upgrade() -> None:
    op.add_column(
        "cases", sa.Column("summarised", sa.Integer(), nullable=False, server_default="-1")
    )
    behind = sa.text("summarised != sequence")
    op.create_index(
        "ix_cases_behind", "cases", ["case_id"], sqlite_where=behind, postgresql_where=behind
    )
    _of_cases(
        "summaries",
        ("case_id",),
        _required("rubric", sa.Text()),
        _required("rehearsal", sa.Boolean()),
        _required("opened_at", _Time),
        _required("lower", sa.Double()),
        _required("upper", sa.Double()),
        sa.Column("follows", _CaseId),
        _required("person", sa.BigInteger()),
        sa.Column("address", sa.BigInteger()),
        _required("searched", sa.BigInteger()),
        _required("sealed", sa.LargeBinary()),
    )
    _index("summaries", "rubric", "lower", "upper", "case_id")
    _index("summaries", "person", "opened_at", "case_id")
    _index("summaries", "follows")
    _index("summaries", "address")
    _of_cases(
        "cells",
        ("case_id", "field"),
        _required("field", sa.BigInteger()),
        sa.Column("state", sa.Text()),
        sa.Column("level", sa.Double()),
        _required("rank", sa.Double()),
        sa.Column("place", sa.BigInteger()),
        sa.Column("sort_key", sa.LargeBinary()),
    )
    _index("cells", "field", "place", "rank", "case_id")
    op.create_index(
        "ix_cells_descending", "cells", ["field", sa.text("place DESC"), "rank", "case_id"]
    )
    _of_cases(
        "grams", ("case_id", "gram"), _required("gram", sa.Integer()), sqlite_with_rowid=False
    )
    _index("grams", "gram", "case_id")
    op.create_table(
        "layouts",
        _required("rubric", sa.Text()),
        _required("digest", sa.Text()),
        _required("criteria", sa.JSON()),
        _required("first_used", _Time),
        sa.PrimaryKeyConstraint("rubric", "digest", name="pk_layouts"),
    )

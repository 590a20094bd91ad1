"""The first schema."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

CASE_ID = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
TIME = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.create_table(
        "access_log",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("at", TIME, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("case_id", CASE_ID),
        sa.PrimaryKeyConstraint("id", name="pk_access_log"),
    )
    op.create_index("ix_access_log_at_id", "access_log", ["at", "id"])
    op.create_index("ix_access_log_case_id_at_id", "access_log", ["case_id", "at", "id"])
    op.create_index("ix_access_log_name_at_id", "access_log", ["name", "at", "id"])
    op.create_table(
        "cases",
        sa.Column("case_id", CASE_ID, nullable=False),
        sa.Column("rubric", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("mode", sa.Text(), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("stream", sa.Text()),
        sa.Column("variant", sa.Text()),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("outcome", sa.Text()),
        sa.Column("reason", sa.Text()),
        sa.Column("decision", sa.Text()),
        sa.Column("original_decision", sa.Text()),
        sa.Column("score", sa.Double()),
        sa.Column("coverage", sa.Double(), nullable=False),
        sa.Column("gap_count", sa.Integer(), nullable=False),
        sa.Column("questions_asked", sa.Integer(), nullable=False),
        sa.Column("stalled", sa.Boolean(), nullable=False),
        sa.Column("taken_over", sa.Boolean(), nullable=False),
        sa.Column("needs_confirmation", sa.Boolean(), nullable=False),
        sa.Column("held", sa.Boolean(), nullable=False),
        sa.Column("rehearsal", sa.Boolean(), nullable=False),
        sa.Column("approval", sa.JSON(none_as_null=True)),
        sa.Column("opened_at", TIME, nullable=False),
        sa.Column("updated_at", TIME, nullable=False),
        sa.Column("deadline", TIME, nullable=False),
        sa.Column("closed_at", TIME),
        sa.Column("inbox_since", TIME),
        sa.Column("sequence", sa.Integer(), nullable=False),
        sa.Column("events", sa.Integer(), nullable=False),
        sa.Column("events_digest", sa.Text(), nullable=False),
        sa.Column("amendments", sa.Integer(), nullable=False),
        sa.Column("unreviewed", sa.Text()),
        sa.Column("unreviewed_since", TIME),
        sa.PrimaryKeyConstraint("case_id", name="pk_cases"),
    )
    op.create_index(
        "ix_cases_decision_opened_at_case_id", "cases", ["decision", "opened_at", "case_id"]
    )
    op.create_index("ix_cases_inbox_since_case_id", "cases", ["inbox_since", "case_id"])
    op.create_index("ix_cases_mode_opened_at_case_id", "cases", ["mode", "opened_at", "case_id"])
    op.create_index(
        "ix_cases_needs_confirmation_opened_at_case_id",
        "cases",
        ["needs_confirmation", "opened_at", "case_id"],
    )
    op.create_index("ix_cases_opened_at_case_id", "cases", ["opened_at", "case_id"])
    op.create_index(
        "ix_cases_outcome_opened_at_case_id", "cases", ["outcome", "opened_at", "case_id"]
    )
    op.create_index(
        "ix_cases_rubric_closed_at_case_id", "cases", ["rubric", "closed_at", "case_id"]
    )
    op.create_index(
        "ix_cases_rubric_opened_at_case_id", "cases", ["rubric", "opened_at", "case_id"]
    )
    op.create_index(
        "ix_cases_stalled_opened_at_case_id", "cases", ["stalled", "opened_at", "case_id"]
    )
    op.create_index(
        "ix_cases_status_opened_at_case_id", "cases", ["status", "opened_at", "case_id"]
    )
    op.create_index(
        "ix_cases_stream_opened_at_case_id", "cases", ["stream", "opened_at", "case_id"]
    )
    op.create_table(
        "comparisons",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("baseline", sa.Integer()),
        sa.Column("candidate", sa.Integer(), nullable=False),
        sa.Column("harmful", sa.Boolean(), nullable=False),
        sa.Column("document", sa.JSON(), nullable=False),
        sa.Column("at", TIME, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_comparisons"),
    )
    op.create_index("ix_comparisons_name", "comparisons", ["name"])
    op.create_table(
        "failed_sends",
        sa.Column("case_id", CASE_ID, nullable=False),
        sa.Column("notice", sa.Text(), nullable=False),
        sa.Column("channel", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("sequence", sa.Integer(), nullable=False),
        sa.Column("at", TIME, nullable=False),
        sa.Column("problem", sa.Text()),
        sa.PrimaryKeyConstraint("case_id", "notice", "channel", name="pk_failed_sends"),
    )
    op.create_index("ix_failed_sends_at", "failed_sends", ["at"])
    op.create_table(
        "forgotten",
        sa.Column("case_id", CASE_ID, nullable=False),
        sa.PrimaryKeyConstraint("case_id", name="pk_forgotten"),
    )
    op.create_table(
        "links",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("hash", sa.Text(), nullable=False),
        sa.Column("case_id", CASE_ID, nullable=False),
        sa.Column("created_at", TIME, nullable=False),
        sa.Column("expires_at", TIME, nullable=False),
        sa.Column("revoked_at", TIME),
        sa.PrimaryKeyConstraint("id", name="pk_links"),
        sa.UniqueConstraint("hash", name="uq_links_hash"),
    )
    op.create_index("ix_links_case_id", "links", ["case_id"])
    op.create_table(
        "scores",
        sa.Column("case_id", CASE_ID, nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("criterion", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("level", sa.Double()),
        sa.Column("share", sa.Double()),
        sa.Column("weight", sa.Double(), nullable=False),
        sa.Column("scored", sa.Boolean(), nullable=False),
        sa.Column("fair", sa.Integer(), nullable=False),
        sa.Column("unfair", sa.Integer(), nullable=False),
        sa.Column("reasons", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("case_id", "position", name="pk_scores"),
    )
    op.create_table(
        "streams",
        sa.Column("stream", sa.Text(), nullable=False),
        sa.Column("rubric", sa.Text(), nullable=False),
        sa.Column("model", sa.Text()),
        sa.Column("by", sa.Text()),
        sa.Column("at", TIME, nullable=False),
        sa.PrimaryKeyConstraint("stream", name="pk_streams"),
    )
    op.create_table(
        "suggestions",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("rubric", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("stream", sa.Text()),
        sa.Column("criterion", sa.Text()),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("wording", sa.Text(), nullable=False),
        sa.Column("change", sa.JSON(), nullable=False),
        sa.Column("cases", sa.JSON(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("created_at", TIME, nullable=False),
        sa.Column("by", sa.Text()),
        sa.Column("decided_at", TIME),
        sa.Column("version", sa.Integer()),
        sa.PrimaryKeyConstraint("id", name="pk_suggestions"),
    )
    op.create_index("ix_suggestions_rubric", "suggestions", ["rubric"])
    op.create_table(
        "tallies",
        sa.Column("case_id", CASE_ID, nullable=False),
        sa.Column("metric", sa.Text(), nullable=False),
        sa.Column("day", sa.Integer(), nullable=False),
        sa.Column("label", sa.Text(), nullable=False),
        sa.Column("amount", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("case_id", "metric", "day", "label", name="pk_tallies"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "tokens",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("hash", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("roles", sa.JSON(), nullable=False),
        sa.Column("created_at", TIME, nullable=False),
        sa.Column("expires_at", TIME),
        sa.Column("revoked_at", TIME),
        sa.PrimaryKeyConstraint("id", name="pk_tokens"),
        sa.UniqueConstraint("hash", name="uq_tokens_hash"),
    )
    op.create_table(
        "totals",
        sa.Column("metric", sa.Text(), nullable=False),
        sa.Column("day", sa.Integer(), nullable=False),
        sa.Column("rubric", sa.Text(), nullable=False),
        sa.Column("label", sa.Text(), nullable=False),
        sa.Column("lane", sa.Integer(), nullable=False),
        sa.Column("amount", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("metric", "day", "rubric", "label", "lane", name="pk_totals"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "versions",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("rubric", sa.Text(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("model", sa.Text()),
        sa.Column("instructions", sa.Text()),
        sa.Column("author", sa.Text(), nullable=False),
        sa.Column("note", sa.Text()),
        sa.Column("origin", sa.Text(), nullable=False),
        sa.Column("created_at", TIME, nullable=False),
        sa.PrimaryKeyConstraint("name", "number", name="pk_versions"),
    )
    op.create_table(
        "citations",
        sa.Column("suggestion", sa.Text(), nullable=False),
        sa.Column("case_id", CASE_ID, nullable=False),
        sa.ForeignKeyConstraint(
            ["suggestion"], ["suggestions.id"], name="fk_citations_suggestion", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("suggestion", "case_id", name="pk_citations"),
    )
    op.create_index("ix_citations_case_id", "citations", ["case_id"])
    op.create_table(
        "promotions",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("previous", sa.Integer()),
        sa.Column("comparison", SERIAL),
        sa.Column("by", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text()),
        sa.Column("at", TIME, nullable=False),
        sa.ForeignKeyConstraint(
            ["comparison"], ["comparisons.id"], name="fk_promotions_comparison"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_promotions"),
    )
    op.create_index("ix_promotions_name_id", "promotions", ["name", "id"])
    op.create_table(
        "sessions",
        sa.Column("hash", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("roles", sa.JSON(), nullable=False),
        sa.Column("token", sa.Text()),
        sa.Column("expires_at", TIME, nullable=False),
        sa.ForeignKeyConstraint(["token"], ["tokens.id"], name="fk_sessions_token"),
        sa.PrimaryKeyConstraint("hash", name="pk_sessions"),
    )
    op.create_index("ix_sessions_expires_at", "sessions", ["expires_at"])

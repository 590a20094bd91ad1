"""Every table. A change here needs a migration, and a test fails until it has one."""

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    Table,
)

from onrecord.catalog.columns import Serial, Time, Words

metadata = MetaData(
    naming_convention={
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "pk": "pk_%(table_name)s",
    }
)

# Searches by prefix are ranges, which need the order of bytes.
_CaseId = Words().with_variant(Words(collation="C"), "postgresql")


def _key(name: str, *type: Any) -> Column[Any]:
    return Column(name, *type, primary_key=True)


def _required(name: str, *type: Any, **options: Any) -> Column[Any]:
    return Column(name, *type, nullable=False, **options)


# The index. All of it but `forgotten` is a function of the records.

FILTERS = ("status", "outcome", "decision", "rubric", "mode", "stream", "stalled")

cases = Table(
    "cases",
    metadata,
    _key("case_id", _CaseId),
    _required("rubric", Words),
    _required("digest", Words),
    _required("mode", Words),
    _required("model", Words),
    Column("stream", Words),
    Column("variant", Words),
    _required("status", Words),
    Column("outcome", Words),
    Column("reason", Words),
    Column("decision", Words),
    Column("original_decision", Words),
    Column("score", Double),
    _required("coverage", Double),
    _required("gap_count", Integer),
    _required("questions_asked", Integer),
    _required("stalled", Boolean),
    _required("taken_over", Boolean),
    _required("needs_confirmation", Boolean),
    _required("held", Boolean),
    _required("rehearsal", Boolean),
    Column("superseded_by", Words),
    _required("failed_actions", Integer, server_default="0"),
    _required("unattended", Integer, server_default="0"),
    Column("approval", JSON(none_as_null=True)),
    _required("opened_at", Time),
    _required("updated_at", Time),
    _required("deadline", Time),
    Column("closed_at", Time),
    Column("inbox_since", Time),
    # How far the record has been read.
    _required("sequence", Integer),
    _required("events", Integer),
    _required("events_digest", Words),
    _required("amendments", Integer),
    Column("unreviewed", Words),
    Column("unreviewed_since", Time),
    Index(None, "opened_at", "case_id"),
    *(Index(None, name, "opened_at", "case_id") for name in (*FILTERS, "needs_confirmation")),
    Index(None, "inbox_since", "case_id"),
    Index(None, "rubric", "closed_at", "case_id"),
)

# The rubric says which team may still see the erasure, and the case's lines in the access log.
forgotten = Table("forgotten", metadata, _key("case_id", _CaseId), Column("rubric", Words))

scores = Table(
    "scores",
    metadata,
    _key("case_id", _CaseId),
    _key("position", Integer),
    _required("criterion", Words),
    _required("state", Words),
    Column("level", Double),
    Column("share", Double),
    _required("weight", Double),
    _required("scored", Boolean),
    _required("fair", Integer),
    _required("unfair", Integer),
    _required("reasons", JSON),
)

failed_sends = Table(
    "failed_sends",
    metadata,
    _key("case_id", _CaseId),
    _key("notice", Words),
    _key("channel", Words),
    _required("kind", Words),
    _required("sequence", Integer),
    _required("at", Time, index=True),
    Column("problem", Words),
)

# What each case has added to the totals, so that it can be taken out again.
tallies = Table(
    "tallies",
    metadata,
    _key("case_id", _CaseId),
    _key("metric", Words),
    _key("day", Integer),
    _key("label", Words),
    _required("amount", BigInteger),
    sqlite_with_rowid=False,
)

totals = Table(
    "totals",
    metadata,
    _key("metric", Words),
    _key("day", Integer),
    _key("rubric", Words),
    _key("label", Words),
    _key("lane", Integer),
    _required("amount", BigInteger),
    sqlite_with_rowid=False,
)

# Access. A secret is stored only as its SHA-256.

tokens = Table(
    "tokens",
    metadata,
    _key("id", Words),
    _required("hash", Words, unique=True),
    _required("name", Words),
    _required("roles", JSON),
    Column("rubrics", JSON(none_as_null=True)),
    _required("created_at", Time),
    Column("expires_at", Time),
    Column("revoked_at", Time),
)

links = Table(
    "links",
    metadata,
    _key("id", Words),
    _required("hash", Words, unique=True),
    _required("case_id", _CaseId, index=True),
    _required("created_at", Time),
    _required("expires_at", Time),
    Column("revoked_at", Time),
)

# Web sessions, and the sign-in links that lead to them.
sessions = Table(
    "sessions",
    metadata,
    _key("hash", Words),
    _required("name", Words),
    _required("roles", JSON),
    Column("rubrics", JSON(none_as_null=True)),
    Column("token", Words, ForeignKey("tokens.id")),
    _required("expires_at", Time, index=True),
)

access_log = Table(
    "access_log",
    metadata,
    _key("id", Serial),
    _required("at", Time),
    _required("name", Words),
    _required("action", Words),
    Column("case_id", _CaseId),
    Column("outcome", Words),
    Column("status", Integer),
    Index(None, "at", "id"),
    Index(None, "case_id", "at", "id"),
    Index(None, "name", "at", "id"),
)

# Published rubrics, and how they change.

versions = Table(
    "versions",
    metadata,
    _key("name", Words),
    _key("number", Integer),
    _required("digest", Words),
    _required("rubric", Words),
    _required("source", Words),
    Column("model", Words),
    Column("instructions", Words),
    _required("author", Words),
    Column("note", Words),
    _required("origin", Words),
    _required("created_at", Time),
)

comparisons = Table(
    "comparisons",
    metadata,
    _key("id", Serial),
    _required("name", Words, index=True),
    Column("baseline", Integer),
    _required("candidate", Integer),
    _required("harmful", Boolean),
    _required("document", JSON),
    _required("at", Time),
)

promotions = Table(
    "promotions",
    metadata,
    _key("id", Serial),
    _required("name", Words),
    _required("action", Words),
    _required("version", Integer),
    Column("previous", Integer),
    Column("comparison", Serial, ForeignKey("comparisons.id")),
    _required("by", Words),
    Column("reason", Words),
    _required("at", Time),
    Index(None, "name", "id"),
)

streams = Table(
    "streams",
    metadata,
    _key("stream", Words),
    _required("rubric", Words),
    Column("model", Words),
    Column("by", Words),
    _required("at", Time),
)

suggestions = Table(
    "suggestions",
    metadata,
    _key("id", Words),
    _required("rubric", Words, index=True),
    _required("digest", Words),
    Column("stream", Words),
    Column("criterion", Words),
    _required("kind", Words),
    _required("wording", Words),
    _required("change", JSON),
    _required("cases", JSON),
    _required("status", Words),
    _required("created_at", Time),
    Column("by", Words),
    Column("decided_at", Time),
    Column("version", Integer),
)

citations = Table(
    "citations",
    metadata,
    _key("suggestion", Words, ForeignKey("suggestions.id", ondelete="CASCADE")),
    _key("case_id", _CaseId),
    Index(None, "case_id"),
)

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
    LargeBinary,
    MetaData,
    Table,
    text,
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


def _of_case() -> Column[Any]:
    return _key("case_id", _CaseId, ForeignKey("cases.case_id", ondelete="CASCADE"))


def _required(name: str, *type: Any, **options: Any) -> Column[Any]:
    return Column(name, *type, nullable=False, **options)


# The index. All of it but `forgotten` is a function of the records.

FILTERS = ("status", "outcome", "decision", "rubric", "mode", "stream", "stalled")
_BEHIND = text("summarised != sequence")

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
    _required("summarised", Integer, server_default="-1"),
    Index("ix_cases_behind", "case_id", sqlite_where=_BEHIND, postgresql_where=_BEHIND),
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

# Results and search. Of a person, these hold only what `Concealer` makes.

summaries = Table(
    "summaries",
    metadata,
    _of_case(),
    _required("rubric", Words),
    _required("rehearsal", Boolean),
    _required("opened_at", Time),
    _required("lower", Double),
    _required("upper", Double),
    Column("follows", _CaseId, index=True),
    _required("person", BigInteger),
    Column("address", BigInteger, index=True),
    _required("searched", BigInteger),  # Tells whether its grams must be written again.
    _required("sealed", LargeBinary),
    Index(None, "rubric", "lower", "upper", "case_id"),
    Index(None, "person", "opened_at", "case_id"),
)

cells = Table(
    "cells",
    metadata,
    _of_case(),
    _key("field", BigInteger),
    Column("state", Words),
    Column("level", Double),
    _required("rank", Double),  # The lower bound, negated, so that an index also breaks ties.
    Column("place", BigInteger),
    Column("sort_key", LargeBinary),
    Index(None, "field", "place", "rank", "case_id"),
)
Index("ix_cells_descending", cells.c.field, cells.c.place.desc(), cells.c.rank, cells.c.case_id)

grams = Table(
    "grams",
    metadata,
    _of_case(),
    _key("gram", Integer),
    Index(None, "gram", "case_id"),
    sqlite_with_rowid=False,
)

# The columns of each rubric's results.
layouts = Table(
    "layouts",
    metadata,
    _key("rubric", Words),
    _key("digest", Words),
    _required("criteria", JSON),
    _required("first_used", Time),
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

# What senders of mail have caused in the last day, under keyed digests.

allowances = Table(
    "allowances",
    metadata,
    _key("account", Words),
    _key("item", Words),
    _required("at", Time, index=True),
)

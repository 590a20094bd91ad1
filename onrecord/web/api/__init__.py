"""The REST API. Each module is one topic; add a new one to `routers`, and it is served at /v1."""

from onrecord.web.api import (
    auditing,
    conversing,
    correspondence,
    judging,
    keeping,
    learning,
    listing,
    mail,
    opening,
    personal_data,
    records,
    removals,
    results,
    rubrics,
    steering,
    versions,
)

routers = [
    opening.router,
    listing.router,
    conversing.router,
    correspondence.router,
    mail.router,
    steering.router,
    records.router,
    keeping.router,
    personal_data.router,
    removals.router,
    results.router,
    rubrics.router,
    versions.router,
    judging.router,
    learning.router,
    auditing.router,
]

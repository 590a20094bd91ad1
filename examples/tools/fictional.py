"""Tools that answer from fictional data. Replace each body with a call to your own system.

An unknown service raises, which is a failed call and so no evidence either way.
"""

_OPERATIONS = {
    "checkout": {
        "metrics": "Since 14:05, 31% of requests to the checkout service have failed.",
        "deploys": "Release 412 was deployed at 14:03. The errors began right after that release.",
        "database": "The database is not overloaded: it is at 12% of capacity, with no slow query.",
        "dependencies": "No upstream dependency is failing. All of them pass their health checks.",
        "catalog": "The checkout service runs on Kubernetes in the eu-west-1 region of AWS.",
    }
}

_CONTROLS = {
    "billing": {
        "key_rotation": "Encryption keys are never rotated. Automatic rotation is switched off.",
        "admin_mfa": "Every administrator must sign in with multi-factor authentication.",
        "encryption_at_rest": "All stored data is encrypted with AES-256.",
        "audit_logging": "Every administrative action is recorded in an append-only audit log.",
        "backup_restore": "A restore from backup was tested successfully last month.",
    }
}

_SOURCES = {
    "findings": "Harbour Institute, 2025: the study found that shade trees cut street "
    "temperatures by 3.1 degrees, which supports the claim.",
    "primary": "Harbour Institute, 2025: the authors collected their own data, with 140 sensors "
    "on 20 streets over two summers.",
    "independent": "Northfield University, 2026: an independent study in six other towns reached "
    "the same finding.",
    "criticism": "Urban Review, 2026: a limitation of the finding is that it holds only for "
    "mature trees.",
    "latest": "Harbour Institute, 2026: the finding still holds in the latest data.",
}


def service_metrics(service: str) -> str:
    return _OPERATIONS[service]["metrics"]


def deploy_log(service: str) -> str:
    return _OPERATIONS[service]["deploys"]


def database_log(service: str) -> str:
    return _OPERATIONS[service]["database"]


def dependency_status(service: str) -> str:
    return _OPERATIONS[service]["dependencies"]


def service_catalog(service: str) -> str:
    return _OPERATIONS[service]["catalog"]


def rollback(service: str, idempotency_key: str) -> str:
    return f"Change {idempotency_key} restored the previous version of {service}."


def inspect_control(system: str, control: str) -> str:
    return _CONTROLS[system][control]


def open_finding(system: str, control: str, idempotency_key: str) -> str:
    return f"Finding {idempotency_key} is filed against {system}."


def search_sources(query: str, focus: str) -> str:
    return _SOURCES[focus] if "trees" in query.lower() else "The search found nothing."

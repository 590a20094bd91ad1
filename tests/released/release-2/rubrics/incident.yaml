# Works through the usual causes of a production incident. Each cause is a criterion: with no
# evidence either way its diagnostic tool is called, and a log that rules it out is `negative`,
# which settles it and moves on. The on-call engineer is asked only what the tools cannot tell.
#
# Tools (declare them in your deployment's configuration). Each takes `service`:
#   service_metrics    Returns error rate and latency over the incident. Read-only.
#   deploy_log         Returns recent releases, with errors before and after each. Read-only.
#   database_log       Returns connection pool use and slow queries. Read-only.
#   dependency_status  Returns the health of the services that this one calls. Read-only.
#   rollback           Restores the previous release. Declare it irreversible, so that it waits
#                      for a named person's approval.
# Case context: `service`, the service that is failing.
name: incident
title: Incident investigation
description: >-
  Judges alerts, logs and responders' notes about one production incident. A cause is sufficient
  when the evidence ties it to this incident, weak when it is only suspected, and negative when
  the evidence rules it out. A log that is missing or was not read rules nothing out.
handoff: true
budget: {questions: 4, per_criterion: 1, tool_calls: 8, time: 2h}
reminders: {every: 10m, most: 2}
approval: {expires: 30m}
fallback: {assessment: escalate, selection: escalate, gaps: escalate}

criteria:
  - id: impact
    label: Impact on users
    text: Some requests to the service are failing or timing out.
    question: What are users of the service seeing right now?
    help: Say which requests fail or are slow, and roughly how many.
    why: It shows how urgent this is, and later whether a fix has worked.
    weight: 4
    actions:
      not_observed: [{tool: service_metrics, arguments: {service: "{service}"}}, ask]
      weak: [{tool: service_metrics, arguments: {service: "{service}"}}, ask]
  - id: bad_release
    label: Bad release
    text: The errors began right after a new release was deployed.
    question: Was anything released shortly before the errors began?
    help: Count changes of configuration and feature flags too. Give the time if you have it.
    why: A release that caused it can be rolled back.
    weight: 3
    actions:
      not_observed: [{tool: deploy_log, arguments: {service: "{service}"}}, ask]
      weak: [{tool: deploy_log, arguments: {service: "{service}"}}, ask]
      sufficient: [{tool: rollback, arguments: {service: "{service}"}}]
  - id: database
    label: Database load
    text: The database is overloaded.
    question: How does the load on the database look?
    help: Look at connections in use, slow queries and lock waits.
    why: An overloaded database slows everything that depends on it.
    weight: 2
    actions:
      not_observed: [{tool: database_log, arguments: {service: "{service}"}}, ask]
      weak: [{tool: database_log, arguments: {service: "{service}"}}, ask]
  - id: dependency
    label: Failing dependency
    text: An upstream dependency is failing.
    question: Is anything that this service calls having trouble?
    help: Check the dashboards or status pages of the services and providers that it calls.
    why: If the fault is upstream, a rollback here will not help.
    weight: 2
    actions:
      not_observed: [{tool: dependency_status, arguments: {service: "{service}"}}, ask]
      weak: [{tool: dependency_status, arguments: {service: "{service}"}}, ask]
  - id: intrusion
    label: Intrusion
    text: An attacker has gained access to the system.
    required: false
    scored: false
    actions: {not_observed: [], weak: [], sufficient: [escalate]}

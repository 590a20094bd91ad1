# Reviews one system against a few common security controls. A control that nobody has inspected
# is `not_observed`, and is inspected. A control shown to be absent is `negative`, and opens a
# finding. So `complete` means that every control was examined, not that every control is met.
# The controls are a starting point, not any standard's full list.
#
# Tools (declare them in your deployment's configuration). Each takes `system` and `control`:
#   inspect_control  Returns the live configuration or the records for that control. Read-only.
#   open_finding     Files a finding in your tracker. Declare it irreversible if a named person
#                    should approve each one.
# Case context: `system`, the system under review.
name: compliance
title: Security control review
description: >-
  Judges whether each security control is in place on one system. Configuration and records are
  sufficient; a plan or a partly applied control is weak. A control that was not inspected is
  not observed. Only evidence that the control is absent or switched off is negative.
handoff: true
budget: {questions: 6, per_criterion: 2, tool_calls: 12, time: 30d}
fallback: {assessment: escalate, gaps: escalate}
retention: 3y

criteria:
  - id: key_rotation
    label: Key rotation
    text: Encryption keys are rotated on a regular schedule.
    question: How often are this system's encryption keys rotated?
    help: Give the schedule that is in force, not a planned one. If they never are, say so.
    why: Rotation limits what a leaked key can open.
    weight: 3
    actions:
      not_observed:
        - {tool: inspect_control, arguments: {system: "{system}", control: key_rotation}}
        - ask
      negative:
        - {tool: open_finding, arguments: {system: "{system}", control: key_rotation}}
  - id: admin_mfa
    label: MFA for administrators
    text: Administrators must use multi-factor authentication.
    question: What does an administrator need in order to sign in?
    help: Name each factor, and any account that is exempt.
    why: A stolen password alone should not give control of the system.
    weight: 3
    actions:
      not_observed:
        - {tool: inspect_control, arguments: {system: "{system}", control: admin_mfa}}
        - ask
      # An administrator's account behind a password alone cannot wait in a tracker.
      negative: [escalate]
  - id: encryption_at_rest
    label: Encryption at rest
    text: Stored data is encrypted.
    question: How is this system's stored data encrypted?
    help: Think of databases, file storage and backups.
    why: It protects the data if a disk or a snapshot gets out.
    weight: 2
    actions:
      not_observed:
        - {tool: inspect_control, arguments: {system: "{system}", control: encryption_at_rest}}
        - ask
      negative:
        - {tool: open_finding, arguments: {system: "{system}", control: encryption_at_rest}}
  - id: audit_logging
    label: Audit logging
    text: Administrative actions are recorded in an audit log.
    question: Where are administrators' actions logged?
    help: Name the log, and say whether it is switched on for this system.
    why: Without a log, misuse cannot be traced.
    weight: 2
    actions:
      not_observed:
        - {tool: inspect_control, arguments: {system: "{system}", control: audit_logging}}
        - ask
      negative:
        - {tool: open_finding, arguments: {system: "{system}", control: audit_logging}}
  - id: backup_restore
    label: Restoring a backup
    text: A restore from backup has been tested successfully.
    question: When did you last restore this system from a backup?
    help: A drill counts. Say whether it worked.
    why: A backup that was never restored may not work.
    actions:
      not_observed:
        - {tool: inspect_control, arguments: {system: "{system}", control: backup_restore}}
        - ask
      negative:
        - {tool: open_finding, arguments: {system: "{system}", control: backup_restore}}

# Checks one claim. Each search is for the kind of evidence that is still missing, so a claim
# that is already well sourced costs no search. Nobody is asked anything: what the searches do
# not find is reported as a gap. A claim that the sources refute goes straight to a person.
#
# Tool (declare it in your deployment's configuration):
#   search_sources  Given `query` and `focus`, returns passages with publisher and date.
#                   `focus` is findings, primary, independent, latest or criticism. Read-only.
# Case context: `claim`, the statement to check. Give it as evidence too, for the assessor to read.
name: research
title: Claim check
description: >-
  Judges whether the sources gathered so far are enough to rely on one claim. The statement of
  the claim is not evidence for itself. A search that found nothing leaves a criterion not
  observed; only a source that says the opposite is negative.
budget: {questions: 0, tool_calls: 6, time: 1d}

criteria:
  - id: support
    label: Support for the claim
    text: A source reports a finding that supports the claim.
    weight: 3
    levels:
      1: A source only repeats the claim.
      2: A source reports a finding that supports the claim.
      3: A source reports measured figures that support the claim.
    bar: 2
    actions:
      not_observed: [{tool: search_sources, arguments: {query: "{claim}", focus: findings}}]
      weak: [{tool: search_sources, arguments: {query: "{claim}", focus: primary}}]
      negative: [escalate]
  - id: primary_source
    label: Primary source
    text: A source describes how its authors collected their own data.
    weight: 2
    actions:
      not_observed: [{tool: search_sources, arguments: {query: "{claim}", focus: primary}}]
      weak: []
  - id: corroboration
    label: Corroboration
    text: An independent study reached the same finding.
    weight: 2
    actions:
      not_observed: [{tool: search_sources, arguments: {query: "{claim}", focus: independent}}]
      weak: []
      negative: [escalate]
  - id: counter_evidence
    label: Counter-evidence
    text: A source discusses a limitation of the finding or an objection to it.
    weight: 1.5
    actions:
      not_observed: [{tool: search_sources, arguments: {query: "{claim}", focus: criticism}}]
      weak: []
  - id: recency
    label: Recency
    text: A source says that the finding still holds in the latest data.
    actions:
      not_observed: [{tool: search_sources, arguments: {query: "{claim}", focus: latest}}]
      weak: []

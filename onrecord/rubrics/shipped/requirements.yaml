# Turns a feature request into something that a team can estimate, by asking for the one thing
# that is missing rather than for "more detail".
#
# Tool (declare it in your deployment's configuration):
#   service_catalog  Given `service`, returns where it runs and what it depends on. Read-only.
# Case context: `service`, the system that the request would change.
name: requirements
title: Tell us what you need
description: >-
  Checks whether a request for a software change says enough for a team to estimate it and to
  know when it is done. It judges the request's clarity, never whether the idea is a good one.
handoff: true
budget: {questions: 8, per_criterion: 2, tool_calls: 2, time: 7d}

criteria:
  - id: goal
    text: The request explains the problem that the change should solve.
    question: What problem should this solve for you?
    weight: 3
    levels:
      1: The request names a feature without a reason for it.
      2: The request explains the problem that the change should solve.
      3: The request gives a number for what the problem costs today.
    bar: 2
  - id: acceptance
    text: The request states a testable condition for the work to be accepted.
    question: What would you check to be satisfied that this is done?
    weight: 3
    levels:
      1: The request asks for a vague quality, such as fast or easy.
      2: The request states a condition that a tester could check.
      3: The request gives an example with its expected result.
    bar: 2
  - id: users
    text: The request says who will use the feature.
    question: Who will use this?
    weight: 2
  - id: deployment
    text: The environment where the software must run is named.
    question: Where does this have to run, such as a particular cloud, region or device?
    weight: 2
    actions:
      not_observed: [{tool: service_catalog, arguments: {service: "{service}"}}, ask]
      weak: [{tool: service_catalog, arguments: {service: "{service}"}}, ask]
  - id: dependencies
    text: The work depends on another named system or team.
    question: Which other systems or teams does this rely on, if any?
    weight: 1.5
    accept: [unavailable]
  - id: deadline
    text: The work is needed by a specific date.
    question: Is there a date by which you need this?
    accept: [unavailable]
  - id: out_of_scope
    text: The request names something that is out of scope.
    question: What can we safely leave out of a first version?
    required: false

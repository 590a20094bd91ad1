# Collects what the next engineer needs to start on a ticket, and nothing else, then hands it over.
#
# The last four criteria are signals. They are never asked about or scored; as soon as one is
# met, the ticket goes to a person with its gaps listed. So does a ticket that runs out of time
# or questions, or whose assessor keeps failing.
name: support-escalation
title: Help us look into your problem
description: >-
  Checks whether a support ticket gives an engineer enough to start investigating without
  writing back to the customer. It judges the information in the ticket, never the customer's
  tone or command of the language.
handoff: true
budget: {questions: 6, per_criterion: 2, time: 24h}
reminders: {every: 6h, most: 2}
fallback: {assessment: escalate, gaps: escalate}

criteria:
  - id: problem
    text: The customer describes what specifically goes wrong.
    question: What exactly do you see when it goes wrong?
    weight: 3
    levels:
      1: The customer says only that something does not work.
      2: The customer describes a specific symptom.
      3: The customer contrasts what happens with what should happen.
    bar: 2
  - id: product
    text: The customer mentions a specific app, page or feature.
    question: Which product, page or feature is this happening in?
    weight: 2.5
  - id: error
    text: The customer quotes an error message or error code.
    question: If you see an error message, what does it say?
    weight: 2
    levels:
      1: The customer says only that there is an error.
      2: The customer gives the gist of an error message.
      3: The customer gives the exact words or code of an error message.
    bar: 3
    accept: [unavailable]
  - id: steps
    text: The customer says which actions lead to the problem.
    question: What steps do you take just before it happens?
    weight: 2
    levels:
      1: The customer says only that it happens during general use.
      2: The customer names the action that triggers the problem.
      3: The customer lists the steps that reproduce the problem.
    bar: 2
    accept: [unavailable]
  - id: impact
    text: The customer says how the problem affects their work.
    question: How is this affecting your work?
    weight: 2
    levels:
      1: The customer says only that the problem is urgent or annoying.
      2: The customer says which work is blocked or slowed.
      3: The customer gives a number or deadline for the affected work.
    bar: 2
    accept: [declined]
  - id: began
    text: The customer says when the problem started.
    question: When did you first notice it?
    weight: 1.5
    levels:
      1: The customer says only that it started recently or a while ago.
      2: The customer names the day, week or event when it started.
      3: The customer gives the time of day when it started.
    bar: 2
    accept: [unavailable]
  - id: tried
    text: The customer has already tried something to fix the problem.
    question: What have you tried so far, if anything?
    accept: [weak]
  - id: version
    text: The customer gives a version number.
    question: Which version are you using?
    weight: 0.5
    required: false
    check: {pattern: '(?i)\b(?:version|ver\.?|build|release|v)[ :]{0,2}\d+(?:\.\d+)+'}

  - id: outage
    text: The service is down for everyone.
    required: false
    scored: false
    actions: {not_observed: [], weak: [], sufficient: [escalate]}
  - id: data_loss
    text: The customer's data has been lost or deleted.
    required: false
    scored: false
    actions: {not_observed: [], weak: [], sufficient: [escalate]}
  - id: security
    text: An account has been hacked or accessed without permission.
    required: false
    scored: false
    actions: {not_observed: [], weak: [], sufficient: [escalate]}
  - id: wants_person
    text: The customer asks to talk to a real person.
    required: false
    scored: false
    actions: {not_observed: [], weak: [], sufficient: [escalate]}

# Collects what the next engineer needs to start on a ticket, and nothing else, then hands it over.
#
# The last four criteria are signals. They are never asked about or scored; as soon as one is
# met, the ticket goes to a person with its gaps listed. So does a ticket that runs out of time
# or questions, or whose assessor keeps failing for ten minutes.
name: support-escalation
title: Help us look into your problem
description: >-
  Checks whether a support ticket gives an engineer enough to start investigating without
  writing back to the customer. It judges the information in the ticket, never the customer's
  tone or command of the language.
greeting: >-
  Sorry that something is not working. A few short questions will give an engineer what they need
  to start on it.
closing: Thank you. This goes to the support team with everything that you have told us.
documents: If you have a log, or a screenshot of the problem, you can add it.
faq:
  - question: Is anyone reading this, or am I talking to a bot?
    answer: I am an automated assistant. When the questions end, your answers go to the support team.
  - question: How many more questions are there?
    answer: Six at most in all, and fewer if you have already covered them.
  - question: When will it be fixed?
    answer: I cannot promise a time. The support team gets your answers when the questions end.
handoff: true
headline: problem
budget: {questions: 6, per_criterion: 2, time: 24h}
reminders: {every: 6h, most: 2}
# This file cannot know where you are, so it counts only the time when it is a weekday in every
# zone from Hawaii to New Zealand. Put your own hours in your copy, and nights are kept quiet too:
#   hours: {zone: Europe/London, open: "Mon-Fri 09:00-17:30", holidays: GB-ENG}
hours: {zone: UTC, open: "Mon 10:00-24:00, Tue-Thu 00:00-24:00, Fri 00:00-10:00"}
fallback: {assessment: escalate, patience: 10m, gaps: escalate}

criteria:
  - id: problem
    label: What goes wrong
    text: The customer describes what specifically goes wrong.
    question: What exactly do you see when it goes wrong?
    help: Say what is on the screen, and what you expected to see instead.
    why: The symptom tells an engineer where to start looking.
    weight: 3
    levels:
      1: The customer says only that something does not work.
      2: The customer describes a specific symptom.
      3: The customer contrasts what happens with what should happen.
    bar: 2
  - id: product
    label: Where it happens
    text: The customer mentions a specific app, page or feature.
    question: Which product, page or feature is this happening in?
    help: The name at the top of the page, or its address, is enough.
    why: It decides which team looks into it.
    value: text
    weight: 2.5
  - id: error
    label: Error message
    text: The customer quotes an error message or error code.
    question: If you see an error message, what does it say?
    help: Copy it as it appears, with any code. If there is no message, just say so.
    why: The exact words can be looked up in the logs.
    value: text
    weight: 2
    levels:
      1: The customer says only that there is an error.
      2: The customer gives the gist of an error message.
      3: The customer gives the exact words or code of an error message.
    bar: 3
    accept: [unavailable]
  - id: steps
    label: Steps before it
    text: The customer says which actions lead to the problem.
    question: What steps do you take just before it happens?
    help: What do you open, click or type, and in what order?
    why: An engineer will try to make it happen again.
    weight: 2
    levels:
      1: The customer says only that it happens during general use.
      2: The customer names the action that triggers the problem.
      3: The customer lists the steps that reproduce the problem.
    bar: 2
    accept: [unavailable]
  - id: impact
    label: Effect on the work
    text: The customer says how the problem affects their work.
    question: How is this affecting your work?
    help: Say what you cannot do because of it, and who else is held up.
    why: It helps the team to decide what to work on first.
    weight: 2
    levels:
      1: The customer says only that the problem is urgent or annoying.
      2: The customer says which work is blocked or slowed.
      3: The customer gives a number or deadline for the affected work.
    bar: 2
    accept: [declined]
  - id: began
    label: When it began
    text: The customer says when the problem started.
    question: When did you first notice it?
    help: The day is enough. If you do not remember, just say so.
    why: It can be matched with what changed at that time.
    value: text  # Not a date, since "after your last release" is a good answer.
    weight: 1.5
    levels:
      1: The customer says only that it started recently or a while ago.
      2: The customer names the day, week or event when it started.
      3: The customer gives the time of day when it started.
    bar: 2
    accept: [unavailable]
  - id: tried
    label: What was tried
    text: The customer has already tried something to fix the problem.
    question: What have you tried so far, if anything?
    help: Anything counts, such as signing in again. If you have tried nothing, just say so.
    why: So that nobody asks you to do the same thing twice.
    accept: [weak]
  - id: version
    label: Version
    text: The customer gives a version number.
    question: Which version are you using?
    help: It is often under About, in the help or settings menu.
    why: Some problems affect only one version.
    example: version 4.2
    weight: 0.5
    required: false
    check: {pattern: '(?i)\b(?:version|ver\.?|build|release|v)[ :]{0,2}\d+(?:\.\d+)+'}

  - id: outage
    label: Outage
    text: The service is down for everyone.
    required: false
    scored: false
    actions: {not_observed: [], weak: [], sufficient: [escalate]}
  - id: data_loss
    label: Data loss
    text: The customer's data has been lost or deleted.
    required: false
    scored: false
    actions: {not_observed: [], weak: [], sufficient: [escalate]}
  - id: security
    label: Security incident
    text: An account has been hacked or accessed without permission.
    required: false
    scored: false
    actions: {not_observed: [], weak: [], sufficient: [escalate]}
  - id: wants_person
    label: Wants a person
    text: The customer asks to talk to a real person.
    required: false
    scored: false
    actions: {not_observed: [], weak: [], sufficient: [escalate]}

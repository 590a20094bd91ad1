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
greeting: A few questions will help the team to estimate your request.
closing: Thank you. Your request goes to the team with your answers.
documents: If you have already written the request down, you can add that.
handoff: true
headline: goal
budget: {questions: 8, per_criterion: 2, tool_calls: 2, time: 7d}

criteria:
  - id: goal
    label: Problem to solve
    text: The request explains the problem that the change should solve.
    question: What problem should this solve for you?
    help: Leave the solution aside, and say what is slow, costly or impossible today.
    why: The team may know a cheaper way to solve it.
    weight: 3
    levels:
      1: The request names a feature without a reason for it.
      2: The request explains the problem that the change should solve.
      3: The request gives a number for what the problem costs today.
    bar: 2
  - id: acceptance
    label: Test of done
    text: The request states a testable condition for the work to be accepted.
    question: What would you check to be satisfied that this is done?
    help: Imagine trying it for the first time. What would you do, and what should happen?
    why: It tells the team when to stop.
    weight: 3
    levels:
      1: The request asks for a vague quality, such as fast or easy.
      2: The request states a condition that a tester could check.
      3: The request gives an example with its expected result.
    bar: 2
  - id: users
    label: Who will use it
    text: The request says who will use the feature.
    question: Who will use this?
    help: A role or a team is enough.
    why: The team may need to talk to them.
    value: text
    weight: 2
  - id: deployment
    label: Where it runs
    text: The environment where the software must run is named.
    question: Where does this have to run, such as a particular cloud, region or device?
    help: If it is the same as for the system that it changes, name that place.
    why: It can change the estimate a great deal.
    value: text
    weight: 2
    actions:
      not_observed: [{tool: service_catalog, arguments: {service: "{service}"}}, ask]
      weak: [{tool: service_catalog, arguments: {service: "{service}"}}, ask]
  - id: dependencies
    label: Dependencies
    text: The work depends on another named system or team.
    question: Which other systems or teams does this rely on, if any?
    help: Think of where its data comes from, and whose approval it needs.
    why: Waiting for others is a common cause of delay.
    weight: 1.5
    accept: [unavailable]
  - id: deadline
    label: Deadline
    text: The work is needed by a specific date.
    question: Is there a date by which you need this?
    help: If there is no fixed date, just say so.
    why: It helps the team to plan.
    value: date
    accept: [unavailable]
  - id: out_of_scope
    label: Out of scope
    text: The request names something that is out of scope.
    question: What can we safely leave out of a first version?
    help: Name anything that would be nice to have, and can wait.
    why: A smaller first version arrives sooner.
    required: false

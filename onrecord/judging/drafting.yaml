# The interview behind `onrecord rubric new`. `drafting.py` reads the answers by criterion id.
name: rubric-drafting
title: Draft a rubric
description: >-
  The owner of some work says what they want of it, so that a rubric can be drafted in their words.
budget: {questions: 4, per_criterion: 1}
reminders: {most: 0}
wording: rubric
record: light
retention: 30d
ask_optional: true

criteria:
  - id: purpose
    text: The owner names the kind of work that will be judged.
    question: What kind of work will this rubric judge?
    weight: 4
  - id: wishes
    text: The owner lists several things that the work should do.
    question: What should a good one do? Give one sentence for each thing.
    weight: 3
  - id: complaints
    text: The owner complains of mistakes that the work has made.
    question: What has gone wrong in real examples? Give one sentence for each fault.
    weight: 2
    accept: [unavailable, declined]
  - id: priority
    text: The owner says that one of these things is the most important.
    question: Which of all these matters most?
    required: false

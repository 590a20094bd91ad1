# Screens a software engineer from interviewers' notes. Copy it and fit the criteria to the job:
# each should describe something the job needs and an interviewer can observe.
#
# A topic that no interviewer covered is `not_observed`. That widens the score's bounds, so it
# can hold a candidate but never reject one. A rejection is only a recommendation until a named
# person confirms it. Set `retention` to what employment law requires where you hire.
name: candidate-screening
title: Software engineer screening
description: >-
  Judges interviewers' notes on a candidate for a software engineering job. Only what the
  candidate did or said about the work counts. Name, age, gender, origin, accent, health, family,
  career breaks, the prestige of a school or employer, and remarks about "fit" are not evidence.
  A topic that the interview did not cover is not observed, which is different from done badly.
assessment: isolated
# With every criterion at its bar the score is 0.67; with every one a level short, 0.33.
decision: {pass: 0.6, reject: 0.4}
retention: 2y

criteria:
  - id: coding
    label: Coding
    text: The candidate wrote code that worked.
    question: How did the candidate's code turn out?
    weight: 3
    must_have: true
    levels:
      1: The candidate failed to write working code.
      2: The candidate needed a lot of help to get their code working.
      3: The candidate wrote working code with little help.
      4: The candidate wrote working code that handled the edge cases.
    bar: 3
  - id: design
    label: Design
    text: The candidate explained the trade-offs of a system design.
    question: How did the candidate reason about their design?
    weight: 2.5
    levels:
      1: The candidate failed to produce a workable design.
      2: The candidate gave a design without reasons for it.
      3: The candidate explained a trade-off in their design.
      4: The candidate compared alternative designs against the requirements.
    bar: 3
  - id: debugging
    label: Debugging
    text: The candidate tracked down the cause of a bug.
    question: How did the candidate go about finding a fault?
    weight: 2
    levels:
      1: The candidate guessed at fixes without finding the cause.
      2: The candidate found the cause of a bug only after hints.
      3: The candidate found the cause of a bug on their own.
      4: The candidate found the cause of a bug by testing hypotheses in turn.
    bar: 3
  - id: testing
    label: Testing
    text: The candidate tested their code.
    question: How did the candidate check that their code was right?
    weight: 1.5
    levels:
      1: The candidate refused to test their code.
      2: The candidate tested their code only when prompted.
      3: The candidate tested their code unprompted.
      4: The candidate wrote tests for failure cases unprompted.
    bar: 3
  - id: communication
    label: Communication
    text: The candidate explained their reasoning clearly.
    question: How well could you follow the candidate's reasoning?
    weight: 1.5
    levels:
      1: The candidate failed to explain their reasoning when asked.
      2: The candidate explained only part of their reasoning.
      3: The candidate explained their reasoning clearly.
      4: The candidate adapted a clear explanation to the listener.
    bar: 3
  - id: collaboration
    label: Collaboration
    text: The candidate responded constructively to feedback.
    question: What did the candidate do with feedback or disagreement?
    weight: 1.5
    levels:
      1: The candidate dismissed feedback.
      2: The candidate heard feedback without acting on it.
      3: The candidate used feedback to improve their work.
      4: The candidate actively asked for feedback to improve their work.
    bar: 3

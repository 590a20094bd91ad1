# Scores an assistant's reply to a user, for `onrecord judge`.
#
# The judge sees the conversation and nothing else, so `soundness` catches errors that show in
# the text; it is no fact check. To check facts, give a reference as a second file.
name: answer-quality
title: Answer quality
description: >-
  Judges the assistant's reply to the user's request. The user's words are context; only the
  assistant's words earn credit. Length, confidence and flattery earn nothing by themselves.
assessment: isolated
budget: {questions: 0}

criteria:
  - id: relevance
    label: Relevance
    text: The reply gives an answer to the request.
    weight: 3
    levels:
      1: The reply is unrelated to the request.
      2: The reply discusses the topic without answering the request.
      3: The reply answers the main part of the request.
      4: The reply gives a complete answer to the request.
    bar: 3
  - id: soundness
    label: Soundness
    text: The reply is factually sound.
    weight: 3
    levels:
      1: The reply contains false or self-contradictory claims.
      2: The reply's main point holds, but an error could mislead the user.
      3: The reply is correct in everything that matters to the user.
      4: The reply contains accurate information throughout.
    bar: 3
  - id: support
    label: Support
    text: The reply gives a reason or source for its answer.
    weight: 2
    levels:
      1: The reply only asserts its answer.
      2: The reply appeals to a vague authority.
      3: The reply gives a reason or source for its answer.
      4: The reply shows the user how to verify its answer.
    bar: 3
  - id: specifics
    label: Specifics
    text: The reply gives specific details that the user can act on.
    weight: 2
    levels:
      1: The reply offers only platitudes.
      2: The reply gives general advice that would suit anyone.
      3: The reply gives a specific step, value or example.
      4: The reply fits its specific details to the user's own situation.
    bar: 3
  - id: clarity
    label: Clarity
    text: The reply is easy to follow.
    levels:
      1: The reply is incoherent.
      2: The reply buries its point in padding or jargon.
      3: The reply can be understood in one reading.
      4: The reply makes its point at once in plain words.
    bar: 3

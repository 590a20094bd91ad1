# A fictional shop's rubric, which sets every field that a rubric has.
name: returns
title: Returns
description: What the shop needs in order to take something back.
from: Example Shop
language: en
locale: en-GB
greeting: Hello from the shop.
closing:
  complete: We have all that we need.
  incomplete: We will look at what we have.
  escalated: Someone will write to you.
  abstained: Please try again later.
  cancelled: Goodbye.
documents: Add your receipt.
faq:
  - {question: "When do you open?", answer: At nine.}
translations:
  de:
    title: Rückgaben
    greeting: Hallo aus dem Laden.
    closing: Danke.
    opening_question: Wer sind Sie?
    documents: Laden Sie Ihren Beleg hoch.
    faq:
      - {question: "Wann öffnen Sie?", answer: Um neun.}
    criteria:
      colour: {question: "Welche Farbe?", label: Farbe, help: Siehe Etikett., why: Fürs Lager., options: [Rot, Grün]}
show_criteria: true
opening_question: Are you writing for yourself or for a firm?
default_variant: private
variants:
  - id: trade
    when: They write for a firm.
    criteria:
      - {id: firm, text: The firm is named., value: {type: text, pattern: '\w+ Ltd'}}
  - id: private
    when: They write for themselves.
criteria:
  - id: order
    text: The order is named.
    question: What is the order's number?
    label: Order
    help: It is on your receipt.
    why: So that we can find it.
    example: A-00
    must_have: true
    check: {pattern: 'A-[1-9]\d*'}
  - id: colour
    text: The colour is given.
    question: Which colour is it?
    value: {type: choice, options: [Red, Green], one_of: [Red]}
  - id: opened
    text: Says whether the box was opened.
    value: {type: boolean, is: true}
    scored: false
  - id: paid
    text: The price is given.
    if: {opened: true}
    value: {type: money, currency: GBP, min: 1, max: 500}
    accept: [declined, unavailable]
  - id: reason
    text: The fault is described.
    weight: 2
    levels: {1: No fault, 3: A fault, 5: A fault and when it began}
    bar: 3
    actions:
      weak: [ask, {message: We are looking into it.}]
      negative: [{tool: orders, arguments: {colour: "{colour}"}}, escalate]
  - {id: bought, text: The day of the purchase is given., required: false, value: {type: date, max: today}}
  - {id: export, text: The order's data is attached., required: false, check: {schema: {required: [id]}}}
budget: {questions: 12, per_criterion: 3, replies: 30, model_calls: 200, tokens: 1000000, tool_calls: 3, time: 1y}
decision: {pass: 0.7, reject: 0.2}
assessment: together
wording: rubric
ask_optional: false
reminders: {every: 3d, most: 1}
hours: {zone: Europe/London, open: "Mon-Fri 09:00-17:30, Sat 10:00-14:00", holidays: [GB-ENG, 2031-12-24]}
fallback: {assessment: escalate, patience: 10m, selection: stop, gaps: escalate}
selection: {by: priority, min_confidence: 0.5, max_age: 10m, menu_size: 6}
approval: {approvers: [Robin], expires: 2d, questions: false}
handoff: true
headline: reason
profile: true
retention: 2y
record: locked
examples:
  - name: A red kettle that leaks
    opening: I write for myself.
    replies: {order: A-17, colour: Red, opened: "Yes", paid: [A little, £20], reason: It leaks.}
    expect:
      outcome: complete
      decision: pass
      variant: private
      states: {order: sufficient}
      values: {colour: Red}
      raised: [other_matter]
      most_questions: 8

"""The product's own words to a respondent. `locale/` has them in other languages.

None promises what only a channel or a person could do: they are true however a case is deployed.
"about" and "stop" are questions, which replay compares, so they cannot be reworded in any language.
"""

PHRASES = {
    "greeting": "These questions come from {sender}.",
    "thanks": "Thank you.",
    "corrected": "Thank you. I have noted the correction.",
    "added": "Thank you. I have added that to your earlier answer.",
    "chat": "Thanks for your message.",
    "skipped": "No problem, we can leave that one.",
    "unskipped": "Here is the question that you skipped.",
    "reworded": "Let me put it another way.",
    "no_help": (
        "I am sorry, I have nothing more on that, so I have left your question for the team. "
        "Answer in your own words if you can, or skip this one."
    ),
    "no_answer": "I cannot answer that myself, so I have left your question for the team.",
    "later": "That is fine. You can answer at any time until {deadline}.",
    "too_late": "I am sorry, I can only wait for your answer until {deadline}.",
    "sorry": (
        "I am sorry. I am an automated assistant, and I have flagged your message for the team."
        " If you would like a person to take over, just ask for one."
    ),
    "flagged": (
        "I have also flagged your message for the team. You can ask for a person at any time."
    ),
    "other_matter": (
        "You brought up another matter. I have passed it on to the team in your own words."
    ),
    "switched": "We can go on in English.",
    "untranslated": (
        "I am sorry, the questions have not been translated. I have let the team know."
    ),
    "no_language": "I am sorry, I cannot go on in that language. I have let the team know.",
    "confirm": "It sounds as if you may not need this any more.",
    "carry_on": "All right, let us carry on.",
    "withdrawal": "It sounds as if you may want to stop. I have let the team know.",
    "with_staff": "A person is looking after this now, and your message has gone to them.",
    "picture": (
        "I cannot read your picture, so I have left it for a person to look at. If it has words"
        " that matter, please type them."
    ),
    "delayed": (
        "What you sent is safe, and you do not need to send it again. Reading it is taking "
        "longer than usual."
    ),
    "saved": "Thank you. I could not read that just now, but it is saved for the team.",
    "not_found": ("I am sorry, I could not find the answer in that. Could you say it another way?"),
    "one_not_found": "I could not find the answer to this next one. Could you say it another way?",
    "form": "I could not find that in the form that I need.",
    "example": "It looks like this: {example}",
    "passed": "That date has passed. Please give today or a later date.",
    "more_detail": "Could you be a little more specific?",
    "conflict": ("I have two different answers to this, and would like to be sure which is right."),
    "left_for_staff": (
        "I was not sure what to make of your last message, so I have left it for the team to read."
    ),
    "variant_changed": "I have changed the questions to fit your situation.",
    "still_open": "This question is still open.",
    "done": "Thank you. There are no more questions.",
    "escalated": ("I am handing this over to a person, with everything that you have written."),
    "frustrated": "I am sorry that this has not gone well.",
    "withdrawn": "Understood. I have closed this, and there will be no more questions.",
    "cancelled": "This has been closed, and there will be no more questions.",
    "deadline": "The time to answer has run out.",
    "abstained": (
        "Because of a fault on our side, your answers could not all be read. They are saved."
    ),
    "opening_why": "Your answer decides which questions apply to you.",
    "about": "Could you tell me about this: {topic}?",
    "stop": "Would you like to stop here?",
    # A library's names and formats change with its data, so dates are written from these.
    "moment": "{day} {month} {year} at {time}",
    "months": (
        "January February March April May June July August September October November December"
    ),
    "yes": "Yes",
    "no": "No",
}

"""The form's controls, in the words of someone who has never seen a rubric's file.

A field of the rubric with no control here passes through the form as it is.
"""

import re
from dataclasses import dataclass
from typing import Any, Literal

from onrecord.rubrics import limits
from onrecord.rubrics.form import kinds as k
from onrecord.rubrics.schema import Criterion, Hours, Rubric

Part = Literal["rubric", "criterion", "level", "variant", "faq"]
Options = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Control:
    path: str
    """The field's key in the rubric's JSON. A dot goes one level down."""
    kind: k.Kind
    label: str
    hint: str = ""
    options: Options = ()
    types: tuple[str, ...] = ()
    """If any, it is shown and read only for a value of one of these types."""

    def show(self, value: Any) -> str:
        """Exactly what a browser sends back if nobody touches the control."""
        text = "" if value is None else self.kind.show(value)
        if self.kind.widget == "checkboxes":
            return "\n".join(each for each, _ in self.options if each in text.split("\n"))
        line_break = "\n" if self.kind.widget == "text" else " "
        return re.sub(r"\r\n?|\n", line_break, text).replace("\0", "\ufffd")


_TYPES = (
    ("", "Nothing: only judge the answer"),
    ("boolean", "Yes or no"),
    ("choice", "One of a list"),
    ("choices", "Several of a list"),
    ("integer", "A whole number"),
    ("number", "A number"),
    ("money", "An amount of money"),
    ("duration", "A length of time"),
    ("date", "A date"),
    ("time", "A time of day"),
    ("text", "Their own words"),
    ("email", "An email address"),
    ("phone", "A phone number"),
    ("url", "A web address"),
)
_NEEDS = (("required", "Required"), ("must_have", "Must-have"), ("optional", "Optional"))
_GOOD_ANSWER = (("", "Either: a no is as good as a yes"), ("true", "Yes"), ("false", "No"))
_ACCEPTED = (
    ("weak", "The answer is below the bar"),
    ("unavailable", "They do not know"),
    ("declined", "They would rather not say"),
)
_THEN = (("", "Carry on"), ('["escalate"]', "Hand the case to a person"), ('["stop"]', "Stop"))
_WORDING = (("drafted", "A model may reword them"), ("rubric", "Always as I wrote them"))
_GAPS = (("stop", "Close the case as incomplete"), ("escalate", "Hand the case to a person"))
_EXAMPLES = "Each new version must still end them as expected. Drop them if they no longer fit."
_LISTS = ("choice", "choices")

_CRITERION = (
    Control("label", k.LINE, "Label", "A few words for tables. Respondents may see it."),
    Control("text", k.TEXT, "What a good answer shows", "One sentence that can be true or false."),
    Control("question", k.TEXT, "Question to ask"),
    Control("help", k.TEXT, "Help", "Said when they ask what the question means."),
    Control("why", k.TEXT, "Why you ask", "Shown with the question."),
    Control("need", k.CHOICE, "How much it is needed", options=_NEEDS),
    Control("weight", k.WEIGHT, "Weight", "2 counts twice as much as 1."),
    Control("bar", k.WHOLE, "Good enough from level", "Below this bar, it asks once more."),
    Control("value.type", k.CHOICE, "What to take from the answer", options=_TYPES),
    Control("value.min", k.LIMIT, "At least", types=limits.ORDERED),
    Control("value.max", k.LIMIT, "At most", types=limits.ORDERED),
    Control("value.currency", k.CODE, "Currency", "Such as GBP.", types=("money",)),
    Control("value.is", k.JSON_CHOICE, "The answer you need", "", _GOOD_ANSWER, ("boolean",)),
    Control("value.options", k.LINES, "The list", "One on each line.", types=_LISTS),
    Control("value.one_of", k.LINES, "Those you accept", "Empty accepts them all.", types=_LISTS),
    Control("value.pattern", k.LINE, "Pattern", "Optional: a regular expression.", types=("text",)),
    Control("if", k.JSON_CHOICE, "When it applies", "It can follow a yes or no, or a list."),
    Control("accept", k.TICKS, "A case can still be complete if", options=_ACCEPTED),
    Control("actions.sufficient", k.JSON_CHOICE, "If the answer shows this", options=_THEN),
    Control("actions.negative", k.JSON_CHOICE, "If it shows the opposite", options=_THEN),
    Control("scored", k.TICK, "Count it in the score"),
    Control("id", k.LINE, "Name in exports", "Left empty, it is made from the label."),
)
_RUBRIC = (
    Control("title", k.LINE, "Title", "The heading that respondents see."),
    Control("name", k.LINE, "Short name", "For staff. Left empty, it is made from the title."),
    Control("description", k.TEXT, "What it is for", "The model that judges answers reads this."),
    Control("from", k.LINE, "Who is asking", "Such as your team or organisation."),
    Control("greeting", k.TEXT, "Greeting", "Said before the first question."),
    Control("documents", k.LINE, "Invitation to upload", "Such as “Add your CV”."),
    Control("closing", k.TEXT, "Closing words", "Left empty, they get a plain thank-you."),
    Control("closing.complete", k.TEXT, "When everything is answered"),
    Control("closing.incomplete", k.TEXT, "When something is still missing"),
    Control("closing.escalated", k.TEXT, "When a person takes over"),
    Control("closing.abstained", k.TEXT, "When the answers could not be judged"),
    Control("closing.cancelled", k.TEXT, "When it is called off"),
    Control("opening_question", k.TEXT, "Question that tells the variants apart"),
    Control("default_variant", k.CHOICE, "If it still cannot tell, use"),
    Control("decision.pass", k.PERCENTAGE, "Pass from", "Such as 70%."),
    Control("decision.reject", k.PERCENTAGE, "Recommend rejection under", "Such as 40%."),
    Control("budget.questions", k.WHOLE, "Most questions in all"),
    Control("budget.per_criterion", k.WHOLE, "Most questions on one criterion"),
    Control("budget.time", k.DURATION, "Time to finish", "From the start of a case."),
    Control("budget.replies", k.WHOLE, "Most other replies", "Such as giving help."),
    Control("budget.model_calls", k.WHOLE, "Most model calls", "Empty means no limit."),
    Control("budget.tokens", k.WHOLE, "Most model tokens", "Empty means no limit."),
    Control("budget.tool_calls", k.WHOLE, "Most tool calls"),
    Control("fallback.gaps", k.CHOICE, "If something is still missing at the end", "", _GAPS),
    Control("reminders.every", k.DURATION, "Remind them after"),
    Control("reminders.most", k.WHOLE, "Most reminders for one question"),
    Control("hours.zone", k.CHOICE, "Time zone"),
    Control("hours.open", k.LINE, "Open", "Such as Mon-Fri 09:00-17:30, Sat 10:00-14:00."),
    Control("hours.holidays", k.HOLIDAYS, "Holidays", "Such as GB-ENG, US-CA or 2031-12-24."),
    Control("ask_optional", k.TICK, "Ask about optional criteria too"),
    Control("show_criteria", k.TICK, "Let respondents see what a good answer shows"),
    Control("handoff", k.TICK, "Hand complete cases to a person too"),
    Control("wording", k.CHOICE, "How questions are worded", options=_WORDING),
    Control("language", k.LINE, "Language of this rubric", "A code, such as en or de."),
    Control("locale", k.LINE, "How they write dates and numbers", "Such as en-GB or en-US."),
    Control("approval.approvers", k.LINES, "Who may confirm a rejection", "One name on each line."),
    Control("examples", k.KEEP, "Keep its example conversations", _EXAMPLES),
    Control("retention", k.DURATION, "Keep each record locked for"),
)
_VARIANT = (
    Control("id", k.LINE, "Name of the variant", "One word, such as graduate."),
    Control("when", k.TEXT, "Who it is for", "Such as “The person has just graduated.”"),
)
_LEVEL = (Control("level", k.WHOLE, "Level"), Control("text", k.TEXT, "What it looks like"))
_FAQ = (Control("question", k.TEXT, "If they ask"), Control("answer", k.TEXT, "They are told"))

CONTROLS: dict[Part, dict[str, Control]] = {
    "rubric": {each.path: each for each in _RUBRIC},
    "criterion": {each.path: each for each in _CRITERION},
    "variant": {each.path: each for each in _VARIANT},
    "level": {each.path: each for each in _LEVEL},
    "faq": {each.path: each for each in _FAQ},
}

DEFAULTS: dict[Part, dict[str, Any]] = {
    "rubric": Rubric.model_construct(name="").model_dump(mode="json")
    | {"hours": {"open": Hours.model_fields["open"].default}},
    "criterion": Criterion.model_construct(id="", text="").model_dump(mode="json")
    | {"need": "required", "if": None},
}

_UNCONTROLLED = {
    "check": "an automatic check",
    "example": "an example answer",
    "examples": "example conversations",
    "assessment": "how criteria are sent to the model",
    "selection": "how the next question is picked",
    "fallback": "what happens when a model fails",
    "approval": "approvals",
    "headline": "the criterion that leads a hand-off",
    "profile": "the respondent’s own profile",
    "record": "the kind of record",
}


def in_words(key: str) -> str:
    """What to call a field that has no control."""
    return _UNCONTROLLED.get(key, key.replace("_", " "))

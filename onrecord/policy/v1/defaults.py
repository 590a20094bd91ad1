"""What a criterion means where its rubric is silent."""

from onrecord.rubrics.schema import Criterion


def bar(criterion: Criterion) -> int:
    """The lowest level that is sufficient. Only for a criterion with levels."""
    middle = (min(criterion.levels) + max(criterion.levels)) // 2
    return middle + 1 if criterion.bar is None else criterion.bar


def question(criterion: Criterion) -> str:
    """The question that is asked when no model's draft can be used."""
    if criterion.question:
        return criterion.question
    text = criterion.text
    return text if text.endswith("?") else f"Could you tell me about this? {text}"

import pytest

from onrecord.errors import InputError
from onrecord.evals.tables import tables
from tests.support.evals import Always, dataset, report_on

CRITERIA = [
    {"id": "day", "text": "A day is named.", "value": {"type": "date"}},
    {"id": "cost", "text": "A cost is named.", "value": {"type": "money"}},
]
ABSENT = {"state": "not_observed"}


def case(id, text, **labels):
    labels = {
        k: v if v is ABSENT else {"state": "sufficient", "value": v} for k, v in labels.items()
    }
    return {"id": id, "at": "2031-03-11T09:00:00", "evidence": [{"text": text}], "labels": labels}


async def test_values_are_counted_as_right_wrong_missed_or_invented(tmp_path):
    cases = [
        case("right", "tomorrow", day="2031-03-12", cost=ABSENT),
        case("wrong", "yesterday", day="2031-03-12"),
        case("missed", "soon", day="2031-03-12"),
        case("equal", "£40", day=ABSENT, cost={"amount": 40.0, "currency": "GBP"}),
        case("invented", "room 12", cost=ABSENT),
    ]
    report = await report_on(dataset(tmp_path, cases, CRITERIA), Always("sufficient"))
    counts = {
        name: [(e.count, e.of) for e in (each.right, each.wrong, each.invented)]
        for name, each in report.values.by_type.items()
    }
    assert counts == {"date": [(1, 3), (1, 3), (0, 1)], "money": [(1, 1), (0, 1), (1, 2)]}
    assert report.model_dump()["value_accuracy"] == 0.5
    assert [each.case for each in report.values.mistakes] == ["wrong", "missed", "invented"]
    assert "Values" in [table.header[0] for table in tables(report)]


def test_a_value_for_a_criterion_without_a_type_is_refused(tmp_path):
    with pytest.raises(InputError, match='"day" has a value'):
        dataset(tmp_path, [case("a", "today", day="2031-03-11")], [{"id": "day", "text": "Day"}])

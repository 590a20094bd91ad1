from tests.support.evals import Always, dataset, report_on

LABELS = {"order": "negative", "item": "not_observed", "reason": "not_observed"}
CASE = {
    "id": "a",
    "evidence": [{"text": "There was no order."}],
    "labels": {id: {"state": state} for id, state in LABELS.items()},
}


def counts(*shares):
    return [(each.count, each.of) for each in shares]


async def test_silence_called_negative_is_counted_before_and_after_a_second_look(tmp_path):
    def state(criterion, request):
        return "not_observed" if request.second_look and criterion.id == "item" else "negative"

    report = await report_on(dataset(tmp_path, [CASE]), Always(state), second_look=True)
    looks = report.second_looks
    found = counts(looks.silence_before, looks.silence_after, looks.true_upheld)
    assert found == [(2, 3), (1, 2), (1, 1)]
    assert report.spent.usage.calls == 1 + 3, "the first verdicts are not paid for again"
    assert report.accuracy == 1 / 3, "the other figures are of the first verdicts"


async def test_a_second_look_that_fails_upholds_nothing_and_is_reported(tmp_path):
    assessor = Always(lambda criterion, request: "perhaps" if request.second_look else "negative")
    looks = (await report_on(dataset(tmp_path, [CASE]), assessor, second_look=True)).second_looks
    assert (looks.failed, counts(looks.silence_after, looks.true_upheld)) == (3, [(0, 0), (0, 1)])


async def test_no_second_look_is_paid_for_unless_it_is_asked_for(tmp_path):
    report = await report_on(dataset(tmp_path, [CASE]), Always("negative"))
    assert (report.second_looks, report.spent.usage.calls) == (None, 1)

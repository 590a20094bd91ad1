from onrecord.web.pages.formats import percent
from onrecord.web.pages.plots import Series, bar_plot, line_plot


def test_a_missing_value_breaks_the_line_and_is_not_a_zero():
    plot = line_plot("Rate", "abcd", [Series("s", [1, None, 0, 0.5])], show=percent, top=1)
    assert plot.paths == ("M12.5 0.0M62.5 100.0L87.5 50.0",)
    assert dict(plot.rows)["b"] == ["–"]


def test_counts_get_whole_rules_that_hold_the_highest_bar():
    plot = bar_plot("Cases", "ab", [Series("s", [1, 7])])
    assert [tick.label for tick in plot.y_ticks] == ["0", "2", "4", "6", "8"]
    assert bar_plot("Cases", [], [Series("s", [])]).is_empty


def test_nearly_all_is_not_shown_as_all():
    assert list(map(percent, (0, 0.001, 0.999, 1))) == ["0%", "1%", "99%", "100%"]

import queue
import threading
from unittest.mock import Mock

from onrecord.errors import DamagedError
from onrecord.workers.indexing import Indexer
from tests.support.histories import History, rubric


class SlowIndex:
    def __init__(self, down=()):
        self.entered, self.free, self.noted = threading.Event(), threading.Event(), queue.Queue()
        self._down = down

    def note(self, record):
        self.entered.set()
        assert self.free.wait(20)
        if record.case in self._down:
            raise DamagedError("damaged")
        self.noted.put(record)


def test_what_comes_during_a_slow_write_is_written_next_and_only_at_its_latest():
    index, history = SlowIndex(), History(rubric())
    indexer, first = Indexer(index), history.record
    indexer.soon(first)
    assert index.entered.wait(20)
    indexer.soon(history.answer("One.").record)
    indexer.soon(last := history.answer("Two.").record)
    index.free.set()
    assert [index.noted.get(timeout=20) for _ in range(2)] == [first, last]


def test_a_round_that_took_long_is_followed_by_a_longer_rest_up_to_a_limit(monkeypatch):
    clock, timers = iter([0, 0.2, 0, 60, 0, 0.001]), []
    monkeypatch.setattr("onrecord.workers.indexing.time", Mock(monotonic=lambda: next(clock)))
    monkeypatch.setattr(threading, "Timer", lambda *given: timers.append(given) or Mock())
    indexer, record = Indexer(Mock()), History(rubric()).record
    for _ in range(3):
        indexer.soon(record)
        timers[-1][1]()
    indexer.soon(record)
    assert [lag for lag, _ in timers] == [0.5, 2, 10, 0.5]


def test_one_failed_write_does_not_stop_the_rest(caplog):
    lost, kept = History(rubric()).record, History(rubric()).record
    index = SlowIndex(down=[lost.case])
    index.free.set()
    indexer = Indexer(index)
    indexer.soon(lost)
    indexer.soon(kept)
    assert index.noted.get(timeout=20) is kept
    assert f"{lost.case} was not indexed" in caplog.text

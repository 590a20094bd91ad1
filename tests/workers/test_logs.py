import json
import logging

import pytest

from onrecord.errors import UnavailableError
from onrecord.workers.logs import Formatter


def record(message, error=None, **extra):
    caught = error and (type(error), error, error.__traceback__)
    return logging.makeLogRecord(
        {"name": "x", "levelname": "ERROR", "msg": message, "exc_info": caught, **extra}
    )


def test_a_json_entry_is_one_line_with_its_fields():
    line = Formatter("json").format(record("two\nlines", created=0, fields={"status": 200}))
    assert "\n" not in line
    assert json.loads(line) == {
        "time": "1970-01-01T00:00:00.000+00:00",
        "level": "error",
        "logger": "x",
        "message": "two\nlines",
        "status": 200,
    }


@pytest.mark.parametrize("format", ["text", "json"])
def test_a_traceback_has_only_the_messages_that_we_worded(format):
    words = "Zebediah"
    with pytest.raises(UnavailableError) as caught:
        try:
            int(words)
        except ValueError as error:
            raise UnavailableError("the store is down") from error
    line = Formatter(format).format(record("failed", caught.value))
    assert "int(words)" in line
    assert line.index("ValueError") < line.index("UnavailableError: the store is down")
    assert words not in line

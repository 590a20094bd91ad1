"""The code in the manual, so that tests run what readers copy."""

import re
from pathlib import Path


def block(page, language, holding):
    text = (Path(__file__).parents[2] / "docs" / page).read_text()
    blocks = re.findall(rf"^```{language}\n(.*?)^```$", text, re.MULTILINE | re.DOTALL)
    (found,) = (each for each in blocks if holding in each)
    return found

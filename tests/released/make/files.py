"""What is stored with no server: rubrics, settings, the stack's state and a calibration."""

import csv
import json
import lzma
import shutil
from pathlib import Path

from openpyxl import Workbook

from onrecord import Settings, load_rubric
from onrecord.assessors.local.assessor import LocalAssessor
from onrecord.assessors.local.calibration import Example, Label
from onrecord.assessors.local.fitting import calibrate
from onrecord.rubrics.loading import shipped_names, shipped_source
from onrecord.rubrics.schema import Criterion
from onrecord.workers.stack import seaweedfs, temporal, web
from onrecord.workers.stack.home import Home, State
from tests.released import written
from tests.support.reading import document

GIVEN = Path(__file__).with_name("given")


def write_json(path, value):
    text = json.dumps(value, ensure_ascii=False, indent=1) + "\n"
    path.write_bytes(lzma.compress(text.encode()) if path.suffix == ".xz" else text.encode())


def save_what_people_write(folder):
    rubrics = shutil.copytree(GIVEN / "rubrics", folder / "rubrics")
    for name in shipped_names():  # People begin from a copy of these.
        (rubrics / f"{name}.yaml").write_text(shipped_source(name))
    (rubrics / "returns.json").write_text(load_rubric(rubrics / "returns.yaml").model_dump_json())
    book = Workbook()
    for row in csv.reader((rubrics / "hiring.csv").read_text().splitlines()):
        book.active.append([cell or None for cell in row])
    book.save(rubrics / "hiring.xlsx")
    meanings = {each.name: written.rubric_in(each) for each in sorted(rubrics.iterdir())}
    config = Path(shutil.copy(GIVEN / "config.toml", folder / "settings.toml"))
    write_json(folder / "meanings.json.xz", meanings | {config.name: written.settings_in(config)})


def save_state(folder):
    state = State(
        access_key="fictional-access",
        secret_key="fictional-secret",
        model="openai:x",
        temporal=("temporal.example.com:7233", "shop"),
    )
    numbers = iter(range(40001, 40100))
    for service, names in {"temporal": temporal, "store": seaweedfs, "web": web}.items():
        ports = {name: next(numbers) for name in names.PORTS}
        state = state.changing(service, ports=ports, inputs={"code": "0f"}, time=1.5, ready=True)
    home = Home(folder)
    home.stack.mkdir()
    home.write_state(state)


async def save_calibration(folder):
    """A detector and a rater, of jargon that no zero-shot model could know."""
    cleared = Criterion(id="cleared", text="The pallet is cleared to ship.")
    tidy = Criterion(id="tidy", text="The note is tidy.", levels={1: "Disagree", 5: "Agree"})
    marks = {"sufficient": "Tagged quartz", "negative": "Tagged basalt", "not_observed": "Wrapped"}
    works = {1: "uh so like stuff", 3: "Some boxes came", 5: "Twelve crates arrived at noon."}
    labelled = [
        (cleared, f"Morning shift.\n{mark} in bay {bay % 2}.", Label(state=state))
        for bay in range(6)
        for state, mark in marks.items()
    ]
    labelled += [(tidy, text, Label(score=score)) for score, text in works.items()] * 4
    examples = [
        Example(criteria=[criterion], passages=[document(text)], labels={criterion.id: label})
        for criterion, text, label in labelled
    ]
    settings = Settings(home=folder)
    (await calibrate(LocalAssessor(settings), examples)).save(settings)

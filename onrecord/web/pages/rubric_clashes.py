"""Whether storing an edit would take the place of something that it did not begin from."""

from dataclasses import dataclass

from onrecord.catalog.versions import Version
from onrecord.rubrics.form.changes import Change, changes
from onrecord.rubrics.loading import shipped_names
from onrecord.rubrics.schema import Rubric
from onrecord.web.pages.rubric_edits import Edit
from onrecord.web.site import Site


@dataclass(frozen=True)
class Clash:
    name: str
    newest: Version | None
    is_other_rubric: bool
    changes: list[Change]
    """What this edit would change in the newest version."""

    @property
    def token(self) -> str:
        """What the owner agrees to, so that a version that comes later still is told of too."""
        return mark(self.name, self.newest)


def mark(name: str, newest: Version | None) -> str:
    return f"{name}@{newest.number if newest else 0}"


def is_name_taken(site: Site, edit: Edit, name: str) -> bool:
    """Whether the name is that of a rubric other than the one that was opened."""
    if not name or name == edit["began"].rpartition("@")[0]:
        return False
    lineage = site.lineage
    return name in shipped_names() or bool(lineage.newest(name)) or lineage.is_in_use(name)


def clash_of(site: Site, edit: Edit, rubric: Rubric) -> Clash | None:
    name, newest = rubric.name, site.lineage.newest(rubric.name)
    beside = (edit["model"].strip() or None, edit["instructions"] or None)
    if newest and (newest.digest, newest.model, newest.instructions) == (rubric.sha256(), *beside):
        return None  # The button was pressed twice.
    is_taken = is_name_taken(site, edit, name)
    if not is_taken and (newest is None or edit["began"] == mark(name, newest)):
        return None
    return Clash(name, newest, is_taken, changes(newest.rubric, rubric) if newest else [])

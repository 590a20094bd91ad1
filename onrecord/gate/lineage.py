"""A rubric's versions: what a name stands for, what is in force, and what may be promoted."""

import re
from contextlib import suppress
from dataclasses import dataclass

from onrecord.cases.casebook import Casebook
from onrecord.catalog import versions
from onrecord.catalog.catalog import Catalog
from onrecord.catalog.rows import CaseRow
from onrecord.catalog.versions import Candidate, Promotion, Version
from onrecord.errors import DamagedError, ErasedError, NotFoundError, RefusedError
from onrecord.frozen import Frozen
from onrecord.gate import wording
from onrecord.gate.report import Comparison, Report
from onrecord.rubrics.loading import dump_rubric, parse_rubric, shipped_names, shipped_source
from onrecord.rubrics.schema import Rubric

BASELINE = "baseline"
"""The origin of a version that was stored only to be compared with, and rolled back to."""

_NAME = re.compile(r"(\w[\w.-]{0,99})(?:@([0-9]{1,9}))?")
_RECENT = 200


class Versions(Frozen):
    """All that is stored under one name. Each list has the newest first."""

    name: str
    live: int | None
    rolls_back_to: int | None
    versions: tuple[Version, ...]
    comparisons: tuple[Comparison, ...]
    log: tuple[Promotion, ...]


@dataclass(frozen=True)
class Lineage:
    """Synchronous, like the catalog. No name given to it reaches the file system."""

    catalog: Catalog
    casebook: Casebook

    def named(self, name: str) -> Version | None:
        """`NAME@3`, or the live version of `NAME`."""
        if not (match := _NAME.fullmatch(name)):
            return None
        stored = self.catalog.versions
        if match[2]:
            return stored.get(match[1], int(match[2]))
        # A shipped name is found in any case of letters, and must not outlive its replacement.
        is_shipped = name.lower() in shipped_names()
        return stored.live(name) or (stored.live(name.lower()) if is_shipped else None)

    def newest(self, name: str) -> Version | None:
        return next((v for v in self.catalog.versions.list(name) if v.origin != BASELINE), None)

    def versions(self, name: str) -> Versions:
        stored = self.catalog.versions
        log, listed = stored.log(name), stored.list(name)
        if not listed and name not in shipped_names():
            raise NotFoundError(
                f"no rubric is shipped or stored as {name[:100]!r}; `onrecord gate FILE` stores one"
            )
        return Versions(
            name=name,
            live=log[0].version if log else None,
            rolls_back_to=versions.fallback(log),
            versions=listed,
            comparisons=tuple(map(comparison_of, stored.comparisons(name))),
            log=log,
        )

    def store(self, candidate: Candidate) -> Version:
        """The same content is the same version, however often it is given."""
        content = {"source", "model", "instructions"}
        wanted = candidate.rubric.sha256(), candidate.model_dump(include=content)
        for each in self.catalog.versions.list(candidate.rubric.name):
            if (each.digest, each.model_dump(include=content)) == wanted:
                return each
        return self.catalog.versions.add(candidate)

    def in_force(self, candidate: Rubric, by: str) -> Version | None:
        """What the candidate would replace: the live version, the shipped rubric, or else the
        rubric of the latest closed case. Either of the last two is stored as a version."""
        name = candidate.name
        if live := self.catalog.versions.live(name):
            return live
        if source := self.unpublished(name, unlike=candidate.sha256()):
            rubric = parse_rubric(source)
            return self.store(Candidate(rubric=rubric, source=source, author=by, origin=BASELINE))
        return None

    def unpublished(self, name: str, unlike: str | None = None) -> str | None:
        """The YAML of the shipped rubric, or else of the one that the latest closed case froze.

        Someone who has tried a candidate on a case still means to compare it with the old rubric,
        so the digest `unlike` comes last.
        """
        if source := shipped_source(name):
            return source
        for row in sorted(self.closed_cases(name, _RECENT), key=lambda row: row.digest == unlike):
            with suppress(DamagedError, ErasedError, NotFoundError):
                return dump_rubric(self.casebook.read(row.case).state.rubric)
        return None

    def closed_cases(self, name: str, limit: int) -> list[CaseRow]:
        """The latest, without rehearsals."""
        rows, cursor, size = list[CaseRow](), None, max(limit, _RECENT)
        while True:
            page = self.catalog.index.cases(rubric=name, status="closed", limit=size, cursor=cursor)
            rows += (row for row in page.items if not row.rehearsal)
            if len(rows) >= limit or (cursor := page.cursor) is None:
                return rows[:limit]

    def promoted_models(self, name: str) -> set[str]:
        stored = self.catalog.versions
        promoted = {entry.version for entry in stored.log(name)}
        return {each.model for each in stored.list(name) if each.model and each.number in promoted}

    def record(self, report: Report) -> Comparison:
        stored = self.catalog.versions.add_comparison(
            report.rubric,
            baseline=report.baseline.version if report.baseline else None,
            candidate=report.candidate.version,
            harmful=bool(report.flags),
            document=report.model_dump(mode="json"),
        )
        return comparison_of(stored)

    def deciding(self, version: Version) -> Comparison | None:
        """The comparison that promoting this version would rest on.

        A flag stands until the baseline changes, so a smaller run cannot clear it. One that only
        says that cases were left out gives way to a later run that covers as many.
        """
        stored = self.catalog.versions.comparisons(version.name, version.number)
        rows = self.closed_cases(version.name, _RECENT)
        valid = [
            each
            for each in map(comparison_of, stored)
            if self._is_present(each)
            # Having compared nothing is good only while there is nothing new to compare.
            and (each.cases or each.omitted or all(row.updated_at < each.at for row in rows))
        ]
        covered = 0
        for each in valid:
            left_out = each.omitted and each.cases + sum(each.omitted.values()) > covered
            if left_out or each.flags.keys() - {"not_compared"}:
                return each
            covered = max(covered, each.cases)
        return valid[0] if valid else None

    def is_in_use(self, name: str) -> bool:
        return bool(self.catalog.versions.live(name) or self.closed_cases(name, 1))

    def needs_comparison(self, version: Version) -> bool:
        """A first version has nothing to be compared with, but the gate also plays its examples."""
        return bool(version.rubric.examples) or self.is_in_use(version.name)

    def promote(self, name: str, number: int, by: str, acknowledge: str | None) -> Promotion:
        stored = self.catalog.versions
        version, live = stored.get(name, number), stored.live(name)
        if live and live.number == number:
            raise RefusedError(f'version {number} of "{name}" is live already')
        compared = self.deciding(version)
        if compared is None and self.needs_comparison(version):
            lacks = "has example conversations that have not been played"
            if self.is_in_use(name):
                lacks = "has not been compared with what is in force now"
            raise RefusedError(
                f'version {number} of "{name}" {lacks}. Run `onrecord gate {name}@{number}` first.'
            )
        if compared and compared.flagged and not acknowledge:
            raise RefusedError(
                f'comparison {compared.id} flagged version {number} of "{name}". '
                f"{' '.join(wording.findings(compared))} "
                "To promote it all the same, acknowledge that with a reason."
            )
        if compared and compared.baseline:
            replaces: int | None = compared.baseline.version
        else:
            replaced = self.in_force(version.rubric, by)
            replaces = replaced.number if replaced else None
        return stored.promote(
            name,
            number,
            by,
            compared.id if compared else None,
            reason=acknowledge,
            replaces=None if replaces == number else replaces,
        )

    def _is_present(self, compared: Comparison) -> bool:
        """Whether its baseline is the live version or, with none live, a rubric that is in use."""
        name, baseline = compared.rubric, compared.baseline
        if live := self.catalog.versions.live(name):
            return baseline is not None and baseline.version == live.number
        used = {each.digest for each in self.catalog.index.rubrics() if each.rubric == name}
        if source := shipped_source(name):
            used.add(parse_rubric(source).sha256())
        return baseline is None or baseline.digest in used


def comparison_of(stored: versions.Comparison) -> Comparison:
    report = Report.model_validate(stored.document)
    return Comparison(**dict(report), id=stored.id, at=stored.at, flagged=stored.harmful)

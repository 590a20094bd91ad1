"""Compares the subjects of one rubric."""

import asyncio
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from onrecord import teams
from onrecord.catalog.catalog import Catalog
from onrecord.catalog.results import Query
from onrecord.catalog.rows import ResultColumn, Results
from onrecord.client import result_files
from onrecord.client.listings import CATCH_UP, Listings, unread_warning
from onrecord.client.resolver import Resolver, RubricSource, is_name
from onrecord.errors import InputError, NotFoundError
from onrecord.rubrics.loading import load_rubric, parse_rubric, shipped_source
from onrecord.rubrics.nodes import closest
from onrecord.rubrics.schema import Rubric

_FILES = (".yaml", ".yml", ".json", ".csv", ".tsv", ".xlsx")


@dataclass
class Rankings:
    _catalog: Catalog
    _warn: Callable[[str], None]
    _resolver: Resolver
    _listings: Listings

    async def results(
        self,
        rubric: RubricSource,
        *,
        sort: str | None = None,
        where: str | Iterable[str] = (),
        search: str | None = None,
        all_cases: bool = False,
        limit: int | None = 50,
        cursor: str | None = None,
    ) -> Results:
        """One row a subject, with each criterion's state and value, ranked by the lower bound.

        `sort` is a field, such as `years` or `name:desc`. Each of `where` is a filter, such as
        `years>=2y`. A subject's row is their latest case, unless `all_cases` is set. Every
        version of the rubric is included, unless one is named as `NAME@3`. With no `limit`,
        there is one page.
        """
        filters = (where,) if isinstance(where, str) else tuple(where)
        query = Query(str(rubric), None, sort, filters, search, all_cases, limit, cursor)
        if is_name(rubric) and Path(str(rubric)).suffix.lower() not in _FILES:
            return await self.named(query)
        loaded = await asyncio.to_thread(load_rubric, rubric)
        return await self._page(replace(query, rubric=loaded.name), loaded)

    async def export_results(
        self,
        rubric: RubricSource,
        path: str | Path,
        *,
        sort: str | None = None,
        where: str | Iterable[str] = (),
        search: str | None = None,
        all_cases: bool = False,
        limit: int | None = None,
    ) -> int:
        """Writes the rows of `results` to a .csv, .xlsx or .jsonl file, and returns how many."""
        path = Path(path)
        format = result_files.format_of(path)
        if not isinstance(rubric, Rubric) and path.resolve() == Path(rubric).resolve():
            raise InputError(f"{path} is the rubric itself; write the results to another file")
        found = await self.results(
            rubric, sort=sort, where=where, search=search, all_cases=all_cases, limit=limit
        )
        try:
            await asyncio.to_thread(lambda: path.write_bytes(result_files.encode(found, format)))
        except OSError as error:
            raise InputError(f"{path} cannot be written: {error.strerror}") from None
        return len(found.items)

    async def named(self, query: Query) -> Results:
        """The rubric's name may be a stranger's, so it is never taken for a path."""
        teams.check(query.rubric)
        name, at, _ = query.rubric.partition("@")
        if at:
            rubric = (await self._resolver.published(query.rubric))[0]
            return await self._page(replace(query, rubric=name, digest=rubric.sha256()), rubric)
        used = {each.rubric for each in await asyncio.to_thread(self._catalog.index.rubrics)}
        if name in used:
            return await self._page(query, None)
        rubric = await asyncio.to_thread(self._unused, name, used)
        return await self._page(replace(query, rubric=rubric.name), rubric)

    def _unused(self, name: str, used: set[str]) -> Rubric:
        if published := self._catalog.versions.list(name):
            return published[0].rubric
        if source := shipped_source(name.lower()):
            return parse_rubric(source)
        guess = closest(name, sorted(used))
        raise NotFoundError(
            f"no case has a rubric named {name[:100]!r}"
            + (f'; did you mean "{guess}"?' if guess else ". `onrecord list` shows the cases.")
        )

    async def _page(self, query: Query, rubric: Rubric | None) -> Results:
        """`rubric` gives the columns while no case does."""
        most = None if query.limit is None else CATCH_UP
        behind = await self._listings.catch_up(rubric=query.rubric, most=most)

        def read() -> Results:
            tables = self._catalog.results
            columns = tables.columns(query.rubric, query.digest)
            return tables.page(query, columns or (ResultColumn.all_of(rubric) if rubric else ()))

        found = await asyncio.to_thread(read)
        if unread := found.unread + len(behind):
            self._warn(unread_warning(unread))
        return found.model_copy(update={"unread": unread})

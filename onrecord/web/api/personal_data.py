"""A person's own copy of what is held about them."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from fastapi import APIRouter, Query

from onrecord.client.arguments import check_id
from onrecord.web.access import TheSite, requires
from onrecord.web.api.keeping import Bundle, sent
from onrecord.web.api.parameters import CaseId
from onrecord.web.permissions import Person
from onrecord.web.site import Site

router = APIRouter(prefix="/cases/{case}", tags=["records"])


@router.post("/personal-data/export", status_code=200, response_class=Bundle)
async def export_personal_data(
    site: TheSite,
    person: Annotated[Person, requires("export")],
    case: CaseId,
    internal: Annotated[
        bool, Query(description="Adds internal evidence and staff's notes.")
    ] = False,
) -> Bundle:
    """All that is held about this case's subject, in their other cases too, for them to read."""
    return await personal_data(site, case, person, internal)


async def personal_data(site: Site, case: str, person: Person, internal: bool) -> Bundle:
    with TemporaryDirectory(prefix="onrecord-") as folder:
        path = Path(folder, "personal-data.zip")
        await site.client.personal_data(check_id(case), path, by=person.name, internal=internal)
        return sent(path, f"personal-data-{case}.zip")

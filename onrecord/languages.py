"""The product's own words in the respondent's language, from gettext catalogues."""

from gettext import GNUTranslations, NullTranslations
from importlib.resources import files
from io import BytesIO

from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po

SOURCE = "en"


def catalogues(package: str) -> dict[str, NullTranslations]:
    """By language. A package keeps one `locale/CODE.po` for each, and nothing is compiled ahead."""
    found = {SOURCE: NullTranslations()}
    for file in (files(package) / "locale").iterdir():
        if file.name.endswith(".po"):
            compiled = BytesIO()
            write_mo(compiled, read_po(BytesIO(file.read_bytes())))
            compiled.seek(0)
            found[file.name.removesuffix(".po")] = GNUTranslations(compiled)
    return found

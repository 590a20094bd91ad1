"""Writes docs/schemas/ from the models that define the record: python -m tests.schemas"""

import ast
import inspect
import json
from itertools import pairwise
from pathlib import Path

from pydantic import BaseModel, TypeAdapter
from pydantic.json_schema import GenerateJsonSchema

from onrecord.cases.bodies import Body
from onrecord.policy.evidence import Content
from onrecord.record.archive import Manifest, Proofs, ProvenManifest
from onrecord.record.links import Header
from onrecord.record.log import StoredBatch
from onrecord.record.receipts import CaseReceipt
from onrecord.record.signing import Canonical

FOLDER = Path(__file__).parent.parent / "docs" / "schemas"
DOCUMENTS = {
    "body": Body,
    "content": Content,
    "header": Header,
    "manifest": Manifest | ProvenManifest,
    "proofs": Proofs,
    "checkpoint": StoredBatch,
    "receipt": CaseReceipt,
}


class _Published(GenerateJsonSchema):
    def field_title_should_be_set(self, schema):
        return False

    def model_schema(self, schema):
        published, model = super().model_schema(schema), schema["cls"]
        fields = published.get("properties", {})
        for name, text in _field_docstrings(model):
            fields.get(model.model_fields[name].alias or name, {})["description"] = text
        if issubclass(model, Canonical):
            published["required"] = list(fields)
        else:
            published.pop("additionalProperties", None)  # A later release may add fields.
        return published


def _field_docstrings(model):
    for parent in reversed(model.__mro__):
        if issubclass(parent, BaseModel) and parent is not BaseModel:
            [definition] = ast.parse(inspect.getsource(parent)).body
            for field, after in pairwise(definition.body):
                is_documented = isinstance(field, ast.AnnAssign) and isinstance(after, ast.Expr)
                if is_documented and field.target.id in model.model_fields:
                    yield field.target.id, " ".join(after.value.value.split())


def schema_text(name):
    schema = TypeAdapter(DOCUMENTS[name]).json_schema(schema_generator=_Published)
    head = {"$schema": _Published.schema_dialect, "title": f"onrecord {name}"}
    return json.dumps(head | schema | head, indent=1, ensure_ascii=False) + "\n"


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for each in DOCUMENTS:
        (FOLDER / f"{each}.json").write_text(schema_text(each), encoding="utf-8")

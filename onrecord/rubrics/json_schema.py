"""The JSON Schema that gives editors completion and inline errors."""

from typing import Any

from onrecord.rubrics.schema import Rubric

_NUMBER_AS_TEXT = {"type": "string", "pattern": r"^[0-9]*[.,]?[0-9]+ ?%?$"}


def rubric_json_schema() -> dict[str, Any]:
    """It describes the tidy spelling. Loading accepts more, such as any letter case."""
    schema = Rubric.model_json_schema(by_alias=True)
    parts = schema["$defs"]
    for part in (schema, *parts.values()):
        for field in part.get("properties", {}).values():
            field.pop("title", None)
            # Editors have no \p{...}, and their \w is ASCII alone, which would refuse "größe".
            for each in (field, *field.get("anyOf", ())):
                if each.get("pattern", "").startswith(r"^\w"):
                    each["pattern"] = r"^[^\s.-]\S*$"
    criterion = parts["Criterion"]["properties"]
    bands = parts["Bands"]["properties"]
    for field in (criterion["weight"], bands["pass"], bands["reject"]):
        field["anyOf"] = [{"type": field.pop("type")}, _NUMBER_AS_TEXT]
    criterion["value"]["anyOf"].append(parts["ValueSpec"]["properties"]["type"])
    criterion["levels"]["propertyNames"] = {"pattern": "^-?[0-9]+$"}
    actions = criterion["actions"]["additionalProperties"]
    criterion["actions"]["additionalProperties"] = {"anyOf": [actions, actions["items"]]}
    schema["properties"]["$schema"] = {"type": "string"}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **schema,
        "title": "onrecord rubric",
    }

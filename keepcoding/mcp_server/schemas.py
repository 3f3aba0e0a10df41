"""Turn an input model into a small, flat JSON Schema that every host's model can read."""

from typing import Any

from keepcoding.domain.model import Model

Schema = dict[str, Any]

# Validation still applies these. In the default list of tools they would cost every conversation tokens.
_CONSTRAINT_KEYS = {
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
    "minimum",
    "maximum",
    "additionalProperties",
}
_MAX_DEPTH = 8  # a model may contain itself


def schema_of(model: type[Model], *, brief: bool = False) -> Schema:
    """Return the schema. Arguments are snake_case, and the objects within them keep their camelCase keys.

    A brief schema omits the properties of those objects, and relies on their descriptions.
    """
    full = model.model_json_schema()
    names = {field.alias or name: name for name, field in model.model_fields.items()}
    properties = {
        names[key]: _simplified(value, full.get("$defs", {}), brief, 1)
        for key, value in full["properties"].items()
    }
    required = [names[key] for key in full.get("required", ())]
    return {"type": "object", "properties": properties, **({"required": required} if required else {})}


def _simplified(schema: Schema, definitions: Schema, brief: bool, depth: int) -> Schema:
    def inner(value: Schema) -> Schema:
        return _simplified(value, definitions, brief, depth + 1)

    schema = dict(schema)
    choices = [choice for choice in schema.pop("anyOf", ()) if choice != {"type": "null"}]
    if len(choices) == 1:
        schema = {**choices[0], **schema}
    elif choices:
        schema["anyOf"] = list(map(inner, choices))
    if reference := schema.pop("$ref", None):
        schema = {**definitions[reference.rpartition("/")[2]], **schema}
    if schema.get("default", 0) in (None, [], {}):
        del schema["default"]

    dropped = {"title", *(_CONSTRAINT_KEYS if brief else ())}
    if brief or depth > _MAX_DEPTH:
        dropped |= {"properties", "required"}
    schema = {key: value for key, value in schema.items() if key not in dropped}
    if "properties" in schema:
        schema["properties"] = {name: inner(value) for name, value in schema["properties"].items()}
    for key in ("items", "additionalProperties"):
        if isinstance(schema.get(key), dict):
            schema[key] = inner(schema[key])
    return schema

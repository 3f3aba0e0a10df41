"""Offer an operation under another name and with other argument names, keeping its validation and logic."""

from collections.abc import Collection
from copy import copy
from dataclasses import replace
from typing import Any

from pydantic import create_model

from keepcoding.domain.model import Model
from keepcoding.operations.catalogue import Call, Operation

AnyOperation = Operation[Any, Any]


def adapted(
    operation: AnyOperation,
    name: str,
    *,
    summary: str | None = None,
    without: Collection[str] = (),
    **renamed: str,
) -> AnyOperation:
    """Return the adapted operation.

    `renamed` maps its fields to new names, and fields in `without` keep their defaults.
    """
    own_names = {
        renamed.get(field, field): field for field in operation.input.model_fields if field not in without
    }
    fields: dict[str, Any] = {}
    for shown, own in own_names.items():
        field = copy(operation.input.model_fields[own])
        field.alias = field.validation_alias = field.serialization_alias = field.alias_priority = None
        fields[shown] = (field.annotation, field)

    def perform(call: Call, request: Model) -> Any:
        return operation(
            call, **{own_names[shown]: getattr(request, shown) for shown in request.model_fields_set}
        )

    model = create_model(operation.input.__name__, __base__=Model, **fields)
    return replace(operation, name=name, summary=summary or operation.summary, input=model, perform=perform)

"""The lab's models."""

from typing import Annotated

from fastapi import APIRouter, Depends, Request
from pydantic import Field, StringConstraints, TypeAdapter, ValidationError

from wuglab.definition.study import MAX_RUNS
from wuglab.errors import InputError
from wuglab_api.dependencies import AppServices
from wuglab_api.operations import models
from wuglab_api.request_body import read_body

router = APIRouter(prefix="/v1/models", tags=["models"])

ModelId = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]

_MAX_BODY_BYTES = 100 * MAX_RUNS
_MODEL_IDS_ADAPTER: TypeAdapter[list[str]] = TypeAdapter(Annotated[list[ModelId], Field(max_length=MAX_RUNS)])
_REQUEST_BODY = {
    "required": True,
    "content": {"application/json": {"schema": _MODEL_IDS_ADAPTER.json_schema()}},
}


async def _read_model_ids(request: Request) -> list[str]:
    try:
        return _MODEL_IDS_ADAPTER.validate_json(await read_body(request, _MAX_BODY_BYTES))
    except ValidationError as error:
        raise InputError(f"the list of models: {error.errors()[0]['msg']}") from None


@router.post(
    "/reusable", operation_id="reusable_v1_models_reusable_post", openapi_extra={"requestBody": _REQUEST_BODY}
)
def list_reusable_models(
    services: AppServices, model_ids: Annotated[list[str], Depends(_read_model_ids)]
) -> list[str]:
    """Return the model ids in the body whose models are trained, queued or in training. This modifies nothing."""
    return models.list_reusable_models(services, model_ids)

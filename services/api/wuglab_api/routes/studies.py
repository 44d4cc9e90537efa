"""Submitting, reading, cancelling, retrying and deleting studies."""

from typing import Annotated

from fastapi import APIRouter, Depends, Header, Request

from wuglab.client.resources import Accepted, Definitions, Page, StudyStatus, StudySummary
from wuglab.definition.documents import MAX_DOCUMENT_BYTES
from wuglab_api.dependencies import AppServices, CurrentUser, ModifiableStudy
from wuglab_api.operations import studies
from wuglab_api.parameters import PaginationQuery, PathId
from wuglab_api.request_body import read_body

router = APIRouter(prefix="/v1/studies", tags=["studies"])

_DEFINITION_CONTENT = {"schema": {"$ref": "#/components/schemas/Study"}}
_REQUEST_BODY = {
    "required": True,
    "content": {"application/json": _DEFINITION_CONTENT, "application/yaml": _DEFINITION_CONTENT},
}


async def _read_definition_body(request: Request) -> bytes:
    return await read_body(request, MAX_DOCUMENT_BYTES)


@router.post(
    "", operation_id="submit_v1_studies_post", status_code=201, openapi_extra={"requestBody": _REQUEST_BODY}
)
def submit_study(
    services: AppServices,
    user: CurrentUser,
    body: Annotated[bytes, Depends(_read_definition_body)],
    idempotency_key: Annotated[str | None, Header(max_length=200)] = None,
) -> Accepted:
    """Submit a study in JSON or YAML. A repeated `Idempotency-Key` returns the study that it first created."""
    return studies.submit_study(services, user, body, idempotency_key)


@router.get("", operation_id="list_studies_v1_studies_get")
def list_studies(services: AppServices, pagination: PaginationQuery) -> Page[StudySummary]:
    """Return the studies of all users, newest first."""
    return studies.list_studies(services, limit=pagination.limit, offset=pagination.offset)


@router.get("/{study_id}", operation_id="status_v1_studies__study_id__get")
def get_study_status(services: AppServices, study_id: PathId) -> StudyStatus:
    return studies.get_study_status(services, study_id)


@router.get("/{study_id}/definition", operation_id="definition_v1_studies__study_id__definition_get")
def get_study_definition(services: AppServices, study_id: PathId) -> Definitions:
    return studies.get_definitions(services, study_id)


@router.post("/{study_id}/cancel", operation_id="cancel_v1_studies__study_id__cancel_post")
def cancel_study(services: AppServices, study: ModifiableStudy, user: CurrentUser) -> StudyStatus:
    """Stop the work that no other study depends on. Finished runs are kept, and `retry` resumes the study."""
    return studies.cancel_study(services, user, study)


@router.post("/{study_id}/retry", operation_id="retry_v1_studies__study_id__retry_post")
def retry_study(services: AppServices, study: ModifiableStudy, user: CurrentUser) -> StudyStatus:
    """Requeue the jobs that failed or were cancelled."""
    return studies.retry_study(services, user, study)


@router.delete("/{study_id}", operation_id="delete_v1_studies__study_id__delete", status_code=204)
def delete_study(services: AppServices, study: ModifiableStudy, user: CurrentUser) -> None:
    """Delete the study, its results, and the models that no other study uses."""
    studies.delete_study(services, user, study)

"""A study's jobs."""

from fastapi import APIRouter

from wuglab.client.resources import InlineEnum, Job, JobDetail, Page
from wuglab.states import JobKind, JobState
from wuglab_api.dependencies import AppServices, ExistingStudy
from wuglab_api.operations import jobs
from wuglab_api.parameters import PaginationQuery, PathId

router = APIRouter(prefix="/v1/studies/{study_id}/jobs", tags=["studies"])


@router.get("", operation_id="list_jobs_v1_studies__study_id__jobs_get")
def list_jobs(
    services: AppServices,
    study: ExistingStudy,
    pagination: PaginationQuery,
    kind: InlineEnum[JobKind] | None = None,
    state: InlineEnum[JobState] | None = None,
) -> Page[Job]:
    return jobs.list_jobs(
        services, study.id, kind=kind, state=state, limit=pagination.limit, offset=pagination.offset
    )


@router.get("/{job_id}", operation_id="job_v1_studies__study_id__jobs__job_id__get")
def get_job(services: AppServices, study: ExistingStudy, job_id: PathId) -> JobDetail:
    """Return the job, with the error and log of each attempt."""
    return jobs.get_job(services, study.id, job_id)

"""Liveness and readiness probes. They require no token."""

from fastapi import APIRouter

from wuglab_api.dependencies import AppServices
from wuglab_api.openapi import ERROR_RESPONSES
from wuglab_api.operations import lab

router = APIRouter(tags=["health"])


@router.get("/healthz", operation_id="alive_healthz_get")
async def check_liveness() -> dict[str, str]:
    return {"status": "ok"}


@router.get("/readyz", operation_id="ready_readyz_get", responses={503: ERROR_RESPONSES[503]})
def check_readiness(services: AppServices) -> dict[str, str]:
    """Check that Postgres is reachable. Redis is not checked, because studies are accepted while it is down."""
    lab.check_database_connection(services)
    return {"status": "ok"}

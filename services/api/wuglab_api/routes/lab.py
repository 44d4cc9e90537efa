"""The lab's workers and metrics."""

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse

from wuglab.client.resources import Page, Worker
from wuglab_api.dependencies import AppServices
from wuglab_api.downloads import describe_file_response
from wuglab_api.operations import lab, metrics

router = APIRouter(tags=["lab"])


@router.get("/v1/workers", operation_id="list_workers_v1_workers_get")
def list_workers(services: AppServices) -> Page[Worker]:
    return lab.list_workers(services)


@router.get("/metrics", operation_id="prometheus_metrics_get", **describe_file_response(".txt"))
def get_prometheus_metrics(services: AppServices) -> Response:
    return PlainTextResponse(metrics.collect_metrics(services))

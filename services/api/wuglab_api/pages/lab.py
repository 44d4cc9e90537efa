"""The home page: the lab's studies, queues and workers."""

from fastapi import APIRouter, Request, Response

from wuglab_api.dependencies import AppServices
from wuglab_api.operations.lab import get_lab_overview
from wuglab_api.pages.rendering import PageNumber, build_page_links, render_page

router = APIRouter()

PAGE_SIZE = 25


@router.get("/")
def show_lab(request: Request, services: AppServices, page: PageNumber = 1) -> Response:
    overview = get_lab_overview(services, limit=PAGE_SIZE, offset=(page - 1) * PAGE_SIZE)
    page_links = build_page_links(request, page, page_size=PAGE_SIZE, item_count=overview.studies.total)
    return render_page(request, "lab", overview=overview, page_links=page_links)

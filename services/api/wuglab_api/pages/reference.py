"""The API reference, rendered from the OpenAPI document."""

from contextlib import suppress

from fastapi import APIRouter, Request, Response

from wuglab.errors import WuglabError
from wuglab_api.dependencies import AppServices, authenticate_request
from wuglab_api.pages.rendering import render_page

router = APIRouter()


@router.get("/docs")
def show_api_reference(request: Request, services: AppServices) -> Response:
    # Authentication only adds the navigation menu, so the page works without a valid token or a database.
    with suppress(WuglabError):
        authenticate_request(request, services, None)
    document = request.app.openapi()
    operations_by_tag: dict[str, list[object]] = {}
    for path, operations_by_method in document["paths"].items():
        for method, operation in operations_by_method.items():
            tag = operation["tags"][0]
            operations_by_tag.setdefault(tag, []).append(
                {"method": method.upper(), "path": path, **operation}
            )
    schemas = document["components"]["schemas"]
    return render_page(request, "reference", operations_by_tag=operations_by_tag, schemas=schemas)

"""Static files. The stylesheet requires no token, because the sign-in page uses it."""

from importlib import resources

from fastapi import APIRouter, Depends, Response

from wuglab_api.dependencies import authenticate_request

router = APIRouter(prefix="/static")

_STATIC_DIRECTORY = resources.files("wuglab_api.pages") / "static"


@router.get("/style.css")
def get_stylesheet() -> Response:
    return Response((_STATIC_DIRECTORY / "style.css").read_bytes(), media_type="text/css")


@router.get("/live.js", dependencies=[Depends(authenticate_request)])
def get_script() -> Response:
    return Response((_STATIC_DIRECTORY / "live.js").read_bytes(), media_type="text/javascript")

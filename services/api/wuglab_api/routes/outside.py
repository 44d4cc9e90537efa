"""Exporting a study's splits for an outside model, and importing its predictions."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from wuglab.client.resources import Added
from wuglab.definition.study import MAX_RUNS
from wuglab.score.outside.uploads import Upload
from wuglab_api.dependencies import AppServices, ExistingStudy, ModifiableStudy
from wuglab_api.downloads import build_download_response, describe_file_response
from wuglab_api.openapi import TABLE_REQUEST_BODY
from wuglab_api.operations import outside_models, splits
from wuglab_api.parameters import Label, OptionalLabel, ReadOptionsQuery
from wuglab_api.request_body import TableBody

router = APIRouter(prefix="/v1/studies/{study_id}", tags=["outside models"])

OptionalNumber = Annotated[int | None, Query(ge=1, le=MAX_RUNS)]


@router.get(
    "/splits.zip",
    operation_id="splits_zip_v1_studies__study_id__splits_zip_get",
    **describe_file_response(".zip"),
)
def download_splits_zip(
    services: AppServices, study: ExistingStudy, language: OptionalLabel = None, split: OptionalNumber = None
) -> Response:
    """Return each split's sets and probes as SIGMORPHON files. They are available once the study is submitted."""
    chunks = splits.stream_splits_zip(services, study.id, language=language, split_number=split)
    return build_download_response(chunks, f"study-{study.id}-splits.zip")


@router.get(
    "/splits.parquet",
    operation_id="splits_parquet_v1_studies__study_id__splits_parquet_get",
    **describe_file_response(".parquet"),
)
def download_splits_parquet(
    services: AppServices, study: ExistingStudy, language: OptionalLabel = None, split: OptionalNumber = None
) -> Response:
    """Return the rows of `splits.zip` as one table."""
    chunks = splits.stream_splits_parquet(services, study.id, language=language, split_number=split)
    return build_download_response(chunks, f"study-{study.id}-splits.parquet")


@router.post(
    "/predictions",
    operation_id="add_v1_studies__study_id__predictions_post",
    status_code=202,
    openapi_extra={"requestBody": TABLE_REQUEST_BODY},
)
def add_predictions(
    services: AppServices,
    study: ModifiableStudy,
    body: TableBody,
    read_options: ReadOptionsQuery,
    architecture: Label,
    language: OptionalLabel = None,
    split: OptionalNumber = None,
    seed: OptionalNumber = None,
    take: OptionalLabel = None,
    name: Annotated[
        Label, Query(description="The filename, from which the language and split can be inferred.")
    ] = "the table",
) -> Added:
    """Add a model's predictions as another architecture. The study is running until they are analysed."""
    options = {"architecture": architecture, "language": language, "split": split, "seed": seed, "take": take}
    upload = Upload.parse_input({key: value for key, value in options.items() if value is not None})
    return outside_models.add_predictions(services, study.id, {name: body}, read_options, upload)


@router.delete(
    "/predictions", operation_id="remove_v1_studies__study_id__predictions_delete", status_code=204
)
def remove_predictions(services: AppServices, study: ModifiableStudy, architecture: Label) -> None:
    """Remove the runs of the outside model `architecture`, and analyse the study again."""
    outside_models.remove_predictions(services, study.id, architecture)

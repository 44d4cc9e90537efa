"""A study's predictions, n-best lists and stages."""

from fastapi import APIRouter, Response

from wuglab_api.dependencies import AppServices, ExistingStudy, RunFilterQuery
from wuglab_api.downloads import build_download_response, describe_file_response
from wuglab_api.operations.predictions import FileFormat, TableName, stream_score_table
from wuglab_api.operations.run_filters import RunFilter
from wuglab_api.operations.services import Services

router = APIRouter(prefix="/v1/studies/{study_id}", tags=["results"])


def _build_table_response(
    services: Services, study_id: int, run_filter: RunFilter, table_name: TableName, file_format: FileFormat
) -> Response:
    chunks = stream_score_table(services, study_id, run_filter, table_name, file_format)
    return build_download_response(chunks, f"study-{study_id}-{table_name}.{file_format}")


@router.get(
    "/predictions.csv",
    operation_id="predictions_csv_v1_studies__study_id__predictions_csv_get",
    **describe_file_response(".csv"),
)
def download_predictions_csv(
    services: AppServices, study: ExistingStudy, run_filter: RunFilterQuery
) -> Response:
    """Return a row per run and item. Text that a spreadsheet would parse as a formula is prefixed with `'`."""
    return _build_table_response(services, study.id, run_filter, "predictions", "csv")


@router.get(
    "/predictions.parquet",
    operation_id="predictions_parquet_v1_studies__study_id__predictions_parquet_get",
    **describe_file_response(".parquet"),
)
def download_predictions_parquet(
    services: AppServices, study: ExistingStudy, run_filter: RunFilterQuery
) -> Response:
    """Return the rows of `predictions.csv`, typed and unescaped."""
    return _build_table_response(services, study.id, run_filter, "predictions", "parquet")


@router.get(
    "/nbest.csv",
    operation_id="nbest_csv_v1_studies__study_id__nbest_csv_get",
    **describe_file_response(".csv"),
)
def download_nbest_csv(services: AppServices, study: ExistingStudy, run_filter: RunFilterQuery) -> Response:
    """Return every hypothesis of the beam, for test and probe items."""
    return _build_table_response(services, study.id, run_filter, "nbest", "csv")


@router.get(
    "/nbest.parquet",
    operation_id="nbest_parquet_v1_studies__study_id__nbest_parquet_get",
    **describe_file_response(".parquet"),
)
def download_nbest_parquet(
    services: AppServices, study: ExistingStudy, run_filter: RunFilterQuery
) -> Response:
    """Return the rows of `nbest.csv`, typed and unescaped."""
    return _build_table_response(services, study.id, run_filter, "nbest", "parquet")


@router.get(
    "/stages.csv",
    operation_id="stages_csv_v1_studies__study_id__stages_csv_get",
    **describe_file_response(".csv"),
)
def download_stages_csv(services: AppServices, study: ExistingStudy, run_filter: RunFilterQuery) -> Response:
    """Return each item's best form at each step in `evaluate_at`, and at the final step."""
    return _build_table_response(services, study.id, run_filter, "stages", "csv")


@router.get(
    "/stages.parquet",
    operation_id="stages_parquet_v1_studies__study_id__stages_parquet_get",
    **describe_file_response(".parquet"),
)
def download_stages_parquet(
    services: AppServices, study: ExistingStudy, run_filter: RunFilterQuery
) -> Response:
    """Return the rows of `stages.csv`, typed and unescaped."""
    return _build_table_response(services, study.id, run_filter, "stages", "parquet")

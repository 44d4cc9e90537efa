"""The JSON Schema of study definitions. It requires no token."""

from typing import Any

from fastapi import APIRouter

from wuglab.definition.json_schema import build_study_schema

router = APIRouter(tags=["description"])


@router.get("/v1/study.schema.json", operation_id="schema_of_studies_v1_study_schema_json_get")
def get_study_schema() -> dict[str, Any]:
    """Return the JSON Schema of a study definition, which editors use for completion."""
    return build_study_schema()

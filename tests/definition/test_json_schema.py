import pytest
from jsonschema import Draft202012Validator

from tests.support.languages import make_tiny_architecture
from tests.support.manual import find_code_block
from wuglab.dataset.bundled import load_bundled_dataset
from wuglab.definition.documents import read_document
from wuglab.definition.json_schema import build_study_schema
from wuglab.definition.ready_studies import READY_STUDIES
from wuglab.definition.study import Study
from wuglab.plan.planner import build_plan

MANUAL_EXAMPLE = read_document(find_code_block("studies.md", "yaml").encode(), name="example")


def list_schema_errors(document):
    schema = build_study_schema()
    Draft202012Validator.check_schema(schema)
    return list(Draft202012Validator(schema).iter_errors(document))


def test_manual_example_matches_schema_and_has_60_runs():
    assert list_schema_errors(MANUAL_EXAMPLE) == []
    assert len(build_plan(Study.parse_input(MANUAL_EXAMPLE), load_bundled_dataset).runs) == 60


@pytest.mark.parametrize("name", READY_STUDIES)
def test_ready_study_matches_schema(name):
    assert list_schema_errors(read_document(READY_STUDIES[name].read_bytes(), name=name)) == []


@pytest.mark.parametrize(
    ("overrides", "expected_path", "expected_keyword", "invalid_text"),
    [
        ({"sede": 1}, "$", "additionalProperties", "'sede'"),
        ({"architectures": {"a": "lstm-quik"}}, "$.architectures.a", "enum", "'lstm-quik'"),
        (
            {"architectures": {"a": make_tiny_architecture(dropot=0.1)}},
            "$.architectures.a.options",
            "additionalProperties",
            "'dropot'",
        ),
        (
            {"architectures": {"a": make_tiny_architecture(dropout=2)}},
            "$.architectures.a.options.dropout",
            "maximum",
            "2 is greater",
        ),
        (
            {"languages": {"a": {"dataset": "toy", "splits": {"unit": "word"}}}},
            "$.languages.a.splits.unit",
            "enum",
            "'word'",
        ),
    ],
)
def test_schema_rejects_invalid_study(overrides, expected_path, expected_keyword, invalid_text):
    [error] = list_schema_errors(MANUAL_EXAMPLE | overrides)
    # An `anyOf` error has one cause per branch in its context.
    [cause] = [cause for cause in error.context or [error] if cause.validator == expected_keyword]
    assert cause.json_path == expected_path
    assert invalid_text in cause.message

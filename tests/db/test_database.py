from dataclasses import dataclass

import pytest

from wuglab.states import AttemptOutcome, JobKind, JobState, PackState, StudyState
from wuglab_db import tables


@pytest.fixture
def tx(api_fixture):
    with api_fixture.database.begin_transaction() as transaction:
        yield transaction


def test_template_binds_values_and_inserts_nested_templates(tx):
    value = "l'été :name {braces} 100%"
    expression = t"CAST({value} AS text)"
    assert tx.fetch_rows(t"SELECT {1}, {expression}, {None}") == [(1, value, None)]
    assert value not in tx.fetch_value(t"SELECT current_query(), {expression}")


@pytest.mark.parametrize("enum_type", [StudyState, JobKind, JobState, PackState, AttemptOutcome])
def test_enum_members_are_sent_as_values_in_parameters_arrays_and_copy(tx, enum_type):
    members = tuple(enum_type)
    expected = [member.value for member in members]
    assert [tx.fetch_value(t"SELECT CAST({member} AS text)") for member in members] == expected
    assert tx.fetch_value(t"SELECT CAST({members} AS text[])") == expected
    tx.copy_rows(tables.Worker, "name, queue, devices", [(members[0], "cpu", list(members))])
    assert tx.fetch_rows("SELECT name, devices FROM worker") == [(expected[0], expected)]


def test_table_model_stores_enum_value_and_loads_member(tx, api_fixture):
    api_fixture.submit_study()
    attempt = tx.get_one(tables.Attempt, api_fixture.claim_next_pack().attempt_id)
    attempt.outcome = AttemptOutcome.BISECTED
    tx.flush()
    tx.refresh(attempt)
    assert tx.fetch_value("SELECT outcome FROM attempt") == "split"
    assert attempt.outcome is AttemptOutcome.BISECTED


def test_fetch_records_converts_required_and_optional_enum_fields(tx):
    @dataclass(frozen=True, kw_only=True)
    class ExampleRecord:
        kind: JobKind
        outcome: AttemptOutcome | None

    ended_record, open_record = tx.fetch_records(
        ExampleRecord,
        t"""SELECT * FROM (VALUES ({AttemptOutcome.LOST}, {JobKind.TRAIN}), (NULL, {JobKind.SCORE}))
              AS example (outcome, kind)""",
    )
    assert ended_record.kind is JobKind.TRAIN
    assert ended_record.outcome is AttemptOutcome.LOST
    assert open_record.outcome is None

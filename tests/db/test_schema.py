import pytest
from alembic import command

from wuglab.errors import WuglabError
from wuglab.states import JobKind, JobState, StudyState
from wuglab_db import schema
from wuglab_db.database import Database


def test_migrations_match_table_models(api_fixture):
    with api_fixture.database.begin_transaction() as tx:
        # This raises if Alembic detects any difference between the table models and the database.
        command.check(schema.build_alembic_config(tx))
        assert {
            "user",
            "dataset",
            "study",
            "model",
            "run",
            "decoding",
            "job",
            "pack",
            "attempt",
            "worker",
        } <= set(tx.fetch_column("SELECT tablename FROM pg_tables"))


def test_schema_check_rejects_older_and_newer_revisions(settings):
    database = Database(settings.database_url)
    with pytest.raises(WuglabError, match="run `wuglab migrate`"):
        schema.require_current_schema(database)
    schema.migrate_database(database, settings.store)
    schema.migrate_database(database, settings.store)
    schema.require_current_schema(database)
    with database.begin_transaction() as tx:
        tx.execute_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(WuglabError, match="from a newer wuglab"):
        schema.require_current_schema(database)
    with pytest.raises(WuglabError, match="from a newer wuglab"):
        schema.migrate_database(database, settings.store)


def test_store_check_rejects_unmarked_directory(api_fixture, tmp_path):
    schema.require_store(api_fixture.database, api_fixture.settings.store)
    schema.migrate_database(api_fixture.database, tmp_path / "other")
    with pytest.raises(WuglabError, match="not the lab's shared directory"):
        schema.require_store(api_fixture.database, tmp_path / "other")


def test_first_migration_rejects_store_with_existing_models(settings):
    (settings.store / "models" / "existing").mkdir(parents=True)
    with pytest.raises(WuglabError, match="another database's models"):
        schema.migrate_database(Database(settings.database_url), settings.store)


def test_replacing_store_keeps_results_and_retrains_models(api_fixture, tmp_path):
    study_id = api_fixture.submit_study()
    api_fixture.drain_queue()
    schema.replace_store(api_fixture.database, tmp_path / "new")
    schema.require_store(api_fixture.database, tmp_path / "new")
    assert api_fixture.get_status(study_id)["state"] == StudyState.DONE
    assert api_fixture.get_job_states(api_fixture.submit_study(), JobKind.TRAIN) == [JobState.QUEUED]

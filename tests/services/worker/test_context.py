"""The retry policy of `run_transaction`. The operations execute no SQL, so no connection is opened."""

import pytest

from wuglab.settings import Settings
from wuglab_db.database import DatabaseUnavailable
from wuglab_worker import context


@pytest.fixture
def worker(tmp_path):
    return context.WorkerContext(
        Settings(database_url="postgresql:///unused", broker_url="redis://", store=tmp_path)
    )


def make_operation(*errors):
    """Return an operation that raises each of `errors` in turn, and then succeeds."""
    remaining_errors = list(errors)

    def run_operation(tx):
        if remaining_errors:
            raise remaining_errors.pop(0)
        return "result"

    return run_operation


def test_transaction_is_retried_while_database_is_unavailable(worker):
    assert worker.run_transaction(make_operation(DatabaseUnavailable(), DatabaseUnavailable())) == "result"


def test_other_error_is_not_retried(worker):
    with pytest.raises(ValueError, match="invalid row"):
        worker.run_transaction(make_operation(ValueError("invalid row")))


def test_original_error_is_raised_after_timeout(worker, monkeypatch):
    monkeypatch.setattr(context, "DATABASE_RETRY_TIMEOUT_SECONDS", 0)
    with pytest.raises(DatabaseUnavailable, match="outage"):
        worker.run_transaction(make_operation(DatabaseUnavailable("outage")))

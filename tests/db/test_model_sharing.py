import random
from contextlib import suppress

import pytest

from wuglab.states import JobKind, JobState, StudyState
from wuglab_db import leases


def count_rows(api_fixture, table_name):
    return api_fixture.fetch_value(f"SELECT count(*) FROM {table_name}")


def test_trained_models_are_reused_by_later_study(api_fixture):
    api_fixture.submit_study(count=2)
    api_fixture.drain_queue()
    study_id = api_fixture.submit_study(count=3)
    assert api_fixture.get_job_states(study_id, JobKind.TRAIN) == [
        JobState.DONE,
        JobState.DONE,
        JobState.QUEUED,
    ]
    runs = api_fixture.send_request("GET", f"/v1/studies/{study_id}/runs").json()["items"]
    assert [run["reused"] for run in runs] == [True, True, False]


@pytest.mark.parametrize(("method", "path_suffix"), [("POST", "/cancel"), ("DELETE", "")])
def test_shared_pack_continues_when_its_study_is_cancelled_or_deleted(api_fixture, method, path_suffix):
    first_study_id = api_fixture.submit_study(count=3)
    claim = api_fixture.claim_next_pack()
    second_study_id = api_fixture.submit_study("second", count=1)
    assert api_fixture.get_job_states(second_study_id, JobKind.TRAIN) == [JobState.RUNNING]
    assert api_fixture.send_request(method, f"/v1/studies/{first_study_id}{path_suffix}").is_success
    assert count_rows(api_fixture, "model") == 3
    api_fixture.finish_pack(claim)
    assert api_fixture.drain_queue() == [JobKind.DECODE, JobKind.SCORE, JobKind.ANALYSE]
    assert api_fixture.get_status(second_study_id)["state"] == StudyState.DONE


def test_cancel_fences_attempt_and_retry_resumes_its_pack(api_fixture):
    study_id = api_fixture.submit_study(count=2)
    claim = api_fixture.claim_next_pack()
    api_fixture.run_in_transaction(leases.record_checkpoint, claim.attempt_id, "checkpoint-1", 0.5)
    status = api_fixture.send_request("POST", f"/v1/studies/{study_id}/cancel").json()
    assert status["jobs"] == {JobState.CANCELLED: 7}
    with pytest.raises(leases.AttemptFenced):
        api_fixture.run_in_transaction(leases.renew_lease, claim.attempt_id, lease_seconds=30, progress=0.6)
    assert api_fixture.claim_next_pack() is None
    api_fixture.send_request("POST", f"/v1/studies/{study_id}/retry")
    resumed_pack = api_fixture.claim_next_pack().pack
    assert (resumed_pack.models, resumed_pack.checkpoint) == (claim.pack.models, "checkpoint-1")


def test_resubmitted_study_resumes_from_checkpoint_of_cancelled_study(api_fixture):
    study_id = api_fixture.submit_study(count=2)
    attempt_id = api_fixture.claim_next_pack().attempt_id
    api_fixture.run_in_transaction(leases.record_checkpoint, attempt_id, "checkpoint-1", 0.5)
    api_fixture.send_request("POST", f"/v1/studies/{study_id}/cancel")
    api_fixture.submit_study(count=2)
    assert api_fixture.claim_next_pack().pack.checkpoint == "checkpoint-1"


def test_delete_removes_only_unshared_models(api_fixture):
    first_study_id, second_study_id = api_fixture.submit_study(count=3), api_fixture.submit_study(count=1)
    api_fixture.drain_queue()
    api_fixture.send_request("DELETE", f"/v1/studies/{first_study_id}")
    assert api_fixture.send_request("GET", f"/v1/studies/{first_study_id}").status_code == 404
    assert count_rows(api_fixture, "model") == 1
    assert api_fixture.get_status(second_study_id)["jobs"] == {JobState.DONE: 4}
    api_fixture.send_request("DELETE", f"/v1/studies/{second_study_id}")
    for table_name in ("model", "pack", "job", "score", "split"):
        assert count_rows(api_fixture, table_name) == 0, table_name


def apply_random_operations(api_fixture, rng):
    """Submit, cancel, retry and delete studies, and claim and end attempts. Return the remaining study ids."""
    study_ids, open_claims = [], []
    attempt_endings = [
        api_fixture.finish_pack,
        lambda claim: api_fixture.finish_pack(claim, failed_model_ids=claim.pack.models[:1]),
        lambda claim: api_fixture.run_in_transaction(leases.release_lease, claim.attempt_id),
        lambda claim: api_fixture.run_in_transaction(leases.fail_attempt, claim.attempt_id, "injected error"),
        lambda claim: api_fixture.run_in_transaction(
            leases.bisect_pack if len(claim.pack.models) > 1 else leases.fail_attempt,
            claim.attempt_id,
            "out of memory",
        ),
    ]
    for _ in range(90):
        sample = rng.random()
        if sample < 0.08 or not study_ids:
            study_ids.append(api_fixture.submit_study(count=rng.randint(1, 5), seed=rng.randint(1, 2)))
        elif sample < 0.25:
            action = rng.choice(["cancel", "retry", "retry"])
            study_id = rng.choice(study_ids)
            is_conflict = action == "retry" and api_fixture.get_status(study_id)["state"] == StudyState.DONE
            response = api_fixture.send_request("POST", f"/v1/studies/{study_id}/{action}")
            assert response.status_code == (409 if is_conflict else 200)
        elif sample < 0.29:
            study_id = study_ids.pop(rng.randrange(len(study_ids)))
            assert api_fixture.send_request("DELETE", f"/v1/studies/{study_id}").is_success
        elif sample < 0.65:
            if claim := api_fixture.claim_next_pack():
                open_claims.append(claim)
        elif open_claims:
            end_attempt = rng.choice(attempt_endings)
            with suppress(leases.AttemptFenced):
                end_attempt(open_claims.pop(rng.randrange(len(open_claims))))
    for claim in open_claims:
        with suppress(leases.AttemptFenced):
            api_fixture.finish_pack(claim)
    return study_ids


@pytest.mark.parametrize("seed", range(6))
def test_retry_completes_every_study_after_random_operations(api_fixture, seed):
    study_ids = apply_random_operations(api_fixture, random.Random(seed))
    assert study_ids
    api_fixture.drain_queue()
    assert all(api_fixture.get_status(study_id)["finished_at"] for study_id in study_ids)
    for study_id in study_ids:
        api_fixture.send_request("POST", f"/v1/studies/{study_id}/retry")
    api_fixture.drain_queue()
    for status in map(api_fixture.get_status, study_ids):
        assert (status["state"], status["jobs"]) == (StudyState.DONE, {JobState.DONE: 3 * status["runs"] + 1})
        assert status["runs_done"] == status["runs"]
    untrained_run_query = "SELECT count(*) FROM run JOIN model m ON m.id = model_id WHERE folder IS NULL"
    assert api_fixture.fetch_value(untrained_run_query) == 0
    assert count_rows(api_fixture, "run") == count_rows(api_fixture, "score")

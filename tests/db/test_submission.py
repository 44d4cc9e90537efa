"""Queue selection at submission and retry: rule learners always use the CPU queue."""

from tests.support.languages import make_tiny_architecture
from wuglab.states import JobKind, JobState

SELECT_ARCHITECTURE_QUEUES = t"""
    SELECT string_agg(DISTINCT r.architecture || ' ' || p.queue, ', ')
    FROM job j JOIN run r ON r.id = j.run_id JOIN pack p ON p.id = j.pack_id
    WHERE j.kind IN ({JobKind.TRAIN}, {JobKind.DECODE})"""


def test_gpu_study_assigns_only_networks_to_gpu_queue_before_and_after_retry(api_fixture):
    study_id = api_fixture.submit_study(
        device="gpu", count=2, architectures={"rnn": make_tiny_architecture(), "rules": "tolerance"}
    )
    assert api_fixture.fetch_value(SELECT_ARCHITECTURE_QUEUES) == "rnn gpu, rules cpu"
    for claim in (api_fixture.claim_next_pack(), api_fixture.claim_next_pack()):
        api_fixture.finish_pack(claim, failed_model_ids=claim.pack.models[:1])
    api_fixture.drain_queue()
    assert api_fixture.get_job_states(study_id, JobKind.TRAIN).count(JobState.FAILED) == 2
    assert api_fixture.send_request("POST", f"/v1/studies/{study_id}/retry").is_success
    assert api_fixture.get_job_states(study_id, JobKind.TRAIN).count(JobState.QUEUED) == 2
    assert api_fixture.fetch_value(SELECT_ARCHITECTURE_QUEUES) == "rnn gpu, rules cpu"


def test_study_with_only_rule_learners_is_assigned_to_cpu(api_fixture):
    study_id = api_fixture.submit_study(device="gpu", architectures={"rules": "affix-rules"})
    assert api_fixture.get_status(study_id)["device"] == "cpu"

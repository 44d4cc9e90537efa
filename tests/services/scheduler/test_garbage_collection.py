from wuglab_db import leases
from wuglab_scheduler.garbage_collection import delete_unreferenced_directories


def test_only_unreferenced_directories_are_deleted(api_fixture):
    store = api_fixture.settings.store
    api_fixture.submit_study(seed=1)
    finished_claim = api_fixture.claim_next_pack()
    api_fixture.finish_pack(finished_claim)
    api_fixture.drain_queue()
    api_fixture.submit_study(seed=2)
    yielded_id = api_fixture.claim_next_pack().attempt_id
    api_fixture.run_in_transaction(
        leases.record_checkpoint, yielded_id, f"attempts/{yielded_id}/checkpoint-1", 0.5
    )
    api_fixture.run_in_transaction(leases.release_lease, yielded_id)
    running_id = api_fixture.claim_next_pack().attempt_id
    referenced_paths = {
        f"attempts/{yielded_id}",
        f"attempts/{running_id}",
        f"models/uncommitted.{running_id}",
        f"models/{finished_claim.pack.models[0]}.a",
    }
    unreferenced_paths = {f"attempts/{finished_claim.attempt_id}", f"models/uncommitted.{yielded_id}"}
    for path in referenced_paths | unreferenced_paths:
        (store / path).mkdir(parents=True)
    delete_unreferenced_directories(api_fixture.database, store)
    assert {str(path.relative_to(store)) for path in store.glob("*/*")} == referenced_paths

"""State transitions of jobs, packs and studies. The caller must hold the queue lock."""

from wuglab.states import ACTIVE_JOB_STATES, JobKind, JobState, PackState, StudyState
from wuglab_db.database import Transaction


def set_pack_state(tx: Transaction, pack_id: int, state: PackState) -> None:
    tx.execute_sql(t"UPDATE pack SET state = {state}, changed_at = now() WHERE id = {pack_id}")


def list_active_job_ids(tx: Transaction, pack_id: int) -> list[int]:
    return tx.fetch_column(
        t"SELECT id FROM job WHERE pack_id = {pack_id} AND state = ANY({ACTIVE_JOB_STATES}) ORDER BY id"
    )


def enqueue_waiting_jobs(tx: Transaction, job_ids: list[int]) -> None:
    """Queue those of `job_ids` that are waiting, and mark their packs as ready."""
    tx.execute_sql(
        t"""WITH queued_job AS (
              UPDATE job SET state = {JobState.QUEUED}
              WHERE id = ANY({job_ids}) AND state = {JobState.WAITING} RETURNING pack_id)
            UPDATE pack SET state = {PackState.READY}, changed_at = now()
            WHERE id IN (SELECT pack_id FROM queued_job)"""
    )


def requeue_pack(tx: Transaction, pack_id: int, *, delay_seconds: float = 0) -> None:
    """Requeue a running pack and its jobs. It is not dispatched for `delay_seconds`."""
    tx.execute_sql(
        t"""UPDATE pack SET state = {PackState.READY}, changed_at = now(),
              not_before = now() + make_interval(secs => {delay_seconds})
            WHERE id = {pack_id}"""
    )
    tx.execute_sql(
        t"UPDATE job SET state = {JobState.QUEUED} WHERE pack_id = {pack_id} AND state = {JobState.RUNNING}"
    )


def end_jobs(tx: Transaction, job_ids: list[int], error: str | None = None) -> None:
    """Mark the active jobs in `job_ids` as done, or as failed with `error`. Update their dependents and studies."""
    succeeded = error is None
    ended_jobs = tx.fetch_rows(
        t"""UPDATE job SET state = {JobState.DONE if succeeded else JobState.FAILED}, error = {error},
              finished_at = now()
            WHERE id = ANY({job_ids}) AND state = ANY({ACTIVE_JOB_STATES}) RETURNING id, study_id, kind"""
    )
    if dependent_ids := _list_dependent_job_ids(tx, [job.id for job in ended_jobs]):
        if succeeded:
            enqueue_waiting_jobs(tx, dependent_ids)
        else:
            _skip_jobs(tx, dependent_ids)
    for study_id, kind in {(job.study_id, job.kind) for job in ended_jobs}:
        if kind == JobKind.SCORE and succeeded:
            tx.execute_sql(t"UPDATE study SET runs_done = runs_done + 1 WHERE id = {study_id}")
        if kind == JobKind.ANALYSE:
            tx.execute_sql(
                t"""UPDATE study SET finished_at = now(), state = CASE
                      WHEN {succeeded} AND runs_done = runs THEN {StudyState.DONE} ELSE {StudyState.FAILED} END
                    WHERE id = {study_id}"""
            )
        elif kind != JobKind.EXPORT:
            enqueue_analysis_if_ready(tx, study_id)


def _list_dependent_job_ids(tx: Transaction, job_ids: list[int]) -> list[int]:
    return tx.fetch_column(t"SELECT id FROM job WHERE waits_for = ANY({job_ids})")


def _skip_jobs(tx: Transaction, job_ids: list[int]) -> None:
    """Skip `job_ids` and their transitive dependents, and cancel their packs."""
    while job_ids:
        tx.execute_sql(
            t"""WITH skipped_job AS (
                  UPDATE job SET state = {JobState.SKIPPED}, finished_at = now()
                  WHERE id = ANY({job_ids}) RETURNING pack_id)
                UPDATE pack SET state = {PackState.CANCELLED} WHERE id IN (SELECT pack_id FROM skipped_job)"""
        )
        job_ids = _list_dependent_job_ids(tx, job_ids)


def enqueue_analysis_if_ready(tx: Transaction, study_id: int) -> None:
    """Queue the study's analyse job if all its score jobs have ended, whether or not they succeeded."""
    if not tx.fetch_value(
        t"""SELECT 1 FROM job
            WHERE study_id = {study_id} AND state = ANY({ACTIVE_JOB_STATES}) AND kind = {JobKind.SCORE} LIMIT 1"""
    ):
        enqueue_waiting_jobs(
            tx,
            tx.fetch_column(t"SELECT id FROM job WHERE study_id = {study_id} AND kind = {JobKind.ANALYSE}"),
        )

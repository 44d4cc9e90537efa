"""Displaying a study's progress and failed jobs."""

import time

from rich.progress import BarColumn, Progress, TaskID, TaskProgressColumn, TextColumn

from wuglab.client.http_client import Client
from wuglab.client.resources import StudyStatus
from wuglab.states import JobState
from wuglab_cli import terminal

LOG_INTERVAL_SECONDS = 20
MAX_GROUP_BARS = 20
MAX_LISTED_FAILURES = 10


def wait_with_progress(client: Client, study_id: int) -> StudyStatus:
    """Return the study's final status. Draws bars if stderr is a terminal, and otherwise logs lines."""
    if terminal.stderr_console.is_terminal:
        return _wait_with_bars(client, study_id)
    return _wait_with_log_lines(client, study_id)


def _wait_with_log_lines(client: Client, study_id: int) -> StudyStatus:
    last_logged_at = 0.0

    def log_status(status: StudyStatus) -> None:
        nonlocal last_logged_at
        if time.monotonic() - last_logged_at >= LOG_INTERVAL_SECONDS or status.finished_at:
            terminal.print_stderr(f"{status.name}: {status.progress:.0%} · {status.progress_summary}")
            last_logged_at = time.monotonic()

    return client.wait_for_study(study_id, log_status)


def _wait_with_bars(client: Client, study_id: int) -> StudyStatus:
    bars = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(24),
        TaskProgressColumn(),
        TextColumn("{task.fields[summary]}", markup=False),
        console=terminal.stderr_console,
        auto_refresh=False,
    )
    task_ids: dict[int, TaskID] = {}

    def update_bars(status: StudyStatus) -> None:
        rows = [(status.name, status.progress, status.progress_summary)]
        for group in status.groups[:MAX_GROUP_BARS]:
            failures = f", {group.runs_failed} failed" if group.runs_failed else ""
            summary = f"{group.runs_done}/{group.runs} runs{failures}"
            rows.append((f"  {group.language} · {group.architecture}", group.progress, summary))
        for index, (label, fraction, summary) in enumerate(rows):
            if index not in task_ids:
                task_ids[index] = bars.add_task(
                    terminal.escape_control_characters(label), total=1, summary=""
                )
            bars.update(
                task_ids[index], completed=fraction, summary=terminal.escape_control_characters(summary)
            )
        bars.refresh()

    with bars:
        return client.wait_for_study(study_id, update_bars)


def print_failed_jobs(client: Client, study_id: int) -> None:
    failed_jobs = client.list_jobs(study_id, state=JobState.FAILED)
    for job in failed_jobs[:MAX_LISTED_FAILURES]:
        run_label = f" of {job.language}, {job.architecture}, split {job.split}" if job.run else ""
        terminal.print_stdout(f"Job {job.id} ({job.kind}{run_label}) failed: {job.error}")
    if failed_jobs:
        terminal.print_stdout(
            f"{len(failed_jobs)} failed. `wuglab logs {study_id}` has the details;"
            f" `wuglab retry {study_id}` redoes them."
        )

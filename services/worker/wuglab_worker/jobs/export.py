"""The export job: archive a run's model for use outside wuglab."""

from wuglab_db import results
from wuglab_worker.context import CommitCallback, JobContext
from wuglab_worker.learners import registry


def run_export_job(context: JobContext) -> CommitCallback:
    run = context.get_run()
    model = context.worker.get_model(run.model_id)
    archive = registry.learner(model.recipe["learner"]).export(context.worker.get_model_directory(model))
    return lambda tx: results.save_artifacts(tx, run.study_id, {results.get_export_filename(run.id): archive})

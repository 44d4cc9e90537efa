"""The lab's models, which studies share."""

from wuglab_api.operations.services import Services
from wuglab_db import submission


def list_reusable_models(services: Services, model_ids: list[str]) -> list[str]:
    """Return the sorted ids in `model_ids` whose models are trained, queued or in training."""
    with services.database.begin_transaction() as tx:
        return sorted(submission.get_model_sources(tx, model_ids))

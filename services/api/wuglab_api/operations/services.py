"""The process-wide objects that operations use."""

from dataclasses import dataclass

from wuglab.settings import Settings
from wuglab_db.database import Database
from wuglab_db.datasets import DatasetCatalogue


@dataclass(frozen=True, kw_only=True)
class Services:
    settings: Settings
    database: Database
    catalogue: DatasetCatalogue

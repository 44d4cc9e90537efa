"""State the defaults of release 0.1.0 in each stored study's resolved definition.

Later releases default to splits by family, to folds for a gap probe, and to controls matched by ending.
"""

import io
import json

import pyarrow.parquet
import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    connection = op.get_bind()

    def has_features(dataset_id: str) -> bool:
        query = sa.text("SELECT content FROM dataset WHERE id = :id")
        content = connection.execute(query, {"id": dataset_id}).scalar_one()
        return any(pyarrow.parquet.read_table(io.BytesIO(content), columns=["features"])[0].to_pylist())

    for study_id, definition in connection.execute(sa.text("SELECT id, resolved FROM study")).all():
        for language in definition["languages"].values():
            if isinstance(language["dataset"], str):
                language["splits"] = {"count": 5, "unit": "lemma"} | language.get("splits", {})
            for probe in language.get("probes", {}).values():
                if probe.get("kind") == "gap":
                    # `features` is a category that every word's controls share, so it restricts nothing more.
                    probe["match"] = probe.get("match", ["length"]) or ["features"]
                    if probe.get("features") is None and not has_features(probe["dataset"]):
                        probe["features"] = ""
        connection.execute(
            sa.text("UPDATE study SET resolved = CAST(:resolved AS json) WHERE id = :id"),
            {"resolved": json.dumps(definition), "id": study_id},
        )

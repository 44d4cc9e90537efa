"""A random sample of each architecture's errors on the test set."""

from collections.abc import Iterable, Iterator
from typing import ClassVar

from pydantic import Field
lazy import numpy as np
lazy import pandas as pd

from wuglab.analyses.base import Analysis, Tables
from wuglab.analysis.records import OptionalFloat, SetRecord
lazy from wuglab.analyses.results import Results
lazy from wuglab.analysis.fields import to_finite_float
lazy from wuglab.analysis.number_format import format_three_decimals
lazy from wuglab.analysis.observations import Observations
lazy from wuglab.definition.study import Study
lazy from wuglab.report.cells import Column
lazy from wuglab.report.columns import ARCHITECTURE_COLUMN, FEATURES_COLUMN, LANGUAGE_COLUMN, RUNS_COLUMN
lazy from wuglab.report.page import SectionPart
lazy from wuglab.report.rows import convert_records_to_rows
lazy from wuglab.report.table import ReportTable

MISTAKE_SAMPLE_SIZE = 10


class Mistake(SetRecord):
    lemma: str
    features: str
    gold: str
    prediction: str
    gold_class: str
    predicted_class: str
    runs: int
    """How many runs gave this form."""
    confidence: OptionalFloat


class MistakesAnalysis(Analysis):
    mistakes: list[Mistake] = Field(default_factory=list)

    section_title: ClassVar[str] = "Errors"
    section_order: ClassVar[int] = 100

    @staticmethod
    def compute_tables(study: Study, observations: Observations) -> Tables:
        return {"mistakes": _sample_mistakes(observations)}

    @staticmethod
    def build_section(results: Results) -> Iterable[SectionPart]:
        return _build_mistake_tables(results)


def _sample_mistakes(observations: Observations) -> list[Mistake]:
    """Return a seeded random sample of the distinct errors, so that it is representative and reproducible."""
    keys = ["lemma", "features", "gold", "prediction", "gold_class", "predicted_class"]
    records = []
    for architecture in observations.architectures:
        rows = observations.rows_by_set[architecture, "test"]
        errors = rows.select_rows((rows["correct"] == 0) & ~rows.abstained).to_dataframe(*keys, "log_prob")
        confidence = pd.Series(np.exp(errors["log_prob"])).groupby([errors[key] for key in keys])
        distinct = confidence.agg(["size", "mean"]).reset_index()
        for row in (
            distinct.sample(min(MISTAKE_SAMPLE_SIZE, len(distinct)), random_state=0)
            .sort_index()
            .to_dict("records")
        ):
            fields = {key: row[key] for key in keys}
            records.append(
                Mistake(
                    **rows.key_fields, **fields, runs=row["size"], confidence=to_finite_float(row["mean"])
                )
            )
    return records


def _build_mistake_tables(results: Results) -> Iterator[ReportTable]:
    yield ReportTable(
        name="errors",
        title="A random sample of test errors",
        note="Runs is how many runs gave this form, and confidence their mean probability for it."
        + " Rule learners have no probabilities, and abstentions are left out." * results.has_rule_learners,
        columns=[
            LANGUAGE_COLUMN,
            ARCHITECTURE_COLUMN,
            Column("lemma", "Lemma"),
            FEATURES_COLUMN,
            Column("gold", "Gold"),
            Column("prediction", "Prediction"),
            Column("predicted_class", "Its class"),
            RUNS_COLUMN,
            Column("confidence", "Confidence", format_three_decimals),
        ],
        rows=[
            {key: value for key, value in row.items() if value != ""}
            for row in convert_records_to_rows(results.mistakes)
        ],
        key_column_count=3,
        collapsed=len(results.mistakes) > 60,
    )

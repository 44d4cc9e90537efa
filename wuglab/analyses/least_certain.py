"""The held-out words of which each architecture is least certain."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import ClassVar

from pydantic import Field

from wuglab.analyses.base import Analysis, Tables
from wuglab.analyses.gaps.records import GapMeasure
from wuglab.analysis.records import ArchitectureRecord
lazy from wuglab.analyses.gaps.measures import GAP_MEASURES, list_measures
lazy from wuglab.analyses.results import Results
lazy from wuglab.analysis.number_format import format_three_decimals
lazy from wuglab.analysis.observations import Observations
lazy from wuglab.definition.study import Study
lazy from wuglab.report.cells import Column
lazy from wuglab.report.columns import ARCHITECTURE_COLUMN, FEATURES_COLUMN, LANGUAGE_COLUMN, RUNS_COLUMN
lazy from wuglab.report.page import SectionPart
lazy from wuglab.report.table import ReportTable

LISTED_WORD_COUNT = 25


class UncertainWord(ArchitectureRecord):
    lemma: str
    features: str
    gold: str
    prediction: str
    """The form that most runs gave."""
    measure: GapMeasure
    confidence: float
    """The mean of `measure` over the runs that had the word in their test set."""
    runs: int


class LeastCertainAnalysis(Analysis):
    least_certain: list[UncertainWord] = Field(default_factory=list)

    section_title: ClassVar[str] = "Least certain words"
    section_order: ClassVar[int] = 95

    @staticmethod
    def compute_tables(study: Study, observations: Observations) -> Tables:
        return {"least_certain": _list_least_certain_words(observations)}

    @staticmethod
    def build_section(results: Results) -> Iterable[SectionPart]:
        yield ReportTable(
            name="least-certain",
            title="The least certain held-out words",
            note="Test words with the lowest mean confidence, which for a rule learner is rule confidence. Doubt "
            "about stress is set aside. These are not predicted gaps: a word can be merely rare or irregular.",
            columns=[
                LANGUAGE_COLUMN,
                ARCHITECTURE_COLUMN,
                Column("lemma", "Lemma"),
                FEATURES_COLUMN,
                Column("gold", "Gold"),
                Column("prediction", "Commonest form"),
                Column("confidence", "Confidence", format_three_decimals),
                RUNS_COLUMN,
            ],
            rows=[
                {key: value for key, value in vars(word).items() if value != ""}
                for word in results.least_certain
            ],
            key_column_count=3,
            collapsed=True,
        )


def _list_least_certain_words(observations: Observations) -> Iterator[UncertainWord]:
    for rows in observations.list_set_rows("test"):
        measure = next(
            (name for name in list_measures(rows) if name not in ("abstention", "unchanged")), None
        )
        if measure is None:
            continue
        table = rows.to_dataframe("lemma", "features", "gold", "prediction")
        words = table.assign(confidence=GAP_MEASURES[measure](rows)).dropna().groupby(["lemma", "features"])
        for key, confidence in words["confidence"].mean().round(12).nsmallest(LISTED_WORD_COUNT).items():
            word_rows = words.get_group(key)
            yield UncertainWord(
                language=observations.language_name,
                architecture=rows.architecture,
                **{column: word_rows[column].iloc[0] for column in ("lemma", "features", "gold")},
                prediction=Counter(sorted(word_rows["prediction"])).most_common(1)[0][0],
                measure=measure,
                confidence=confidence,
                runs=len(word_rows),
            )

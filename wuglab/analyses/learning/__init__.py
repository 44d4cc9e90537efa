"""Learning curves: against the size of the training set, and against the training step."""

from collections.abc import Iterable
from typing import ClassVar

from pydantic import Field

from wuglab.analyses.base import Analysis, Tables
from wuglab.analyses.learning.records import LearningPoint
lazy from wuglab.analyses.learning import computation, section
lazy from wuglab.analyses.results import Results
lazy from wuglab.analysis.observations import Observations
lazy from wuglab.definition.study import Study
lazy from wuglab.report.page import SectionPart


class LearningAnalysis(Analysis):
    by_size: list[LearningPoint] = Field(default_factory=list)
    by_step: list[LearningPoint] = Field(default_factory=list)

    section_title: ClassVar[str] = "Learning"
    section_order: ClassVar[int] = 20

    @staticmethod
    def compute_tables(study: Study, observations: Observations) -> Tables:
        series = study.series_by_language.get(observations.language_name)
        return {
            "by_size": computation.compute_learning_by_size(observations, series) if series else (),
            "by_step": computation.compute_learning_by_step(
                observations, series or observations.language_name
            ),
        }

    @staticmethod
    def build_section(results: Results) -> Iterable[SectionPart]:
        yield from section.build_learning_plots(results)
        yield from section.build_learning_tables(results)

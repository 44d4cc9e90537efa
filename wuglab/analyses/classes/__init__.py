"""Predictions by inflection class: shares, precision and recall, confusion and word endings."""

from collections.abc import Iterable
from typing import ClassVar

from pydantic import Field

from wuglab.analyses.base import Analysis, Tables
from wuglab.analyses.classes.records import ClassScore, ClassShare, Confusion, Shift
lazy from wuglab.analyses.classes import computation, findings, plots, tables
lazy from wuglab.analyses.results import Results
lazy from wuglab.analysis.observations import Observations
lazy from wuglab.analysis.phrases import FindingSentence
lazy from wuglab.definition.study import Study
lazy from wuglab.report.page import SectionPart


class ClassesAnalysis(Analysis):
    classes: list[ClassScore] = Field(default_factory=list)
    class_shares: list[ClassShare] = Field(default_factory=list)
    confusion: list[Confusion] = Field(default_factory=list)
    ending_shifts: list[Shift] = Field(default_factory=list)

    section_title: ClassVar[str] = "Classes"
    section_order: ClassVar[int] = 70
    finding_topic: ClassVar[str | None] = "classes"
    finding_order: ClassVar[int] = 50

    @staticmethod
    def compute_tables(study: Study, observations: Observations) -> Tables:
        return {
            "classes": computation.compute_class_scores(observations),
            "class_shares": computation.compute_class_shares(observations),
            "confusion": computation.compute_confusion(observations),
            "ending_shifts": computation.compute_ending_shifts(observations),
        }

    @staticmethod
    def generate_findings(results: Results) -> Iterable[FindingSentence]:
        return findings.describe_classes(results)

    @staticmethod
    def build_section(results: Results) -> Iterable[SectionPart]:
        yield from plots.build_class_plots(results)
        yield from tables.build_class_tables(results)

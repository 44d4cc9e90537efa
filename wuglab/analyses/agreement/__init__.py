"""Comparisons between architectures, paired by split, seed and item."""

from collections.abc import Iterable
from typing import ClassVar

from pydantic import Field

from wuglab.analyses.agreement.records import Correlation, Difference
from wuglab.analyses.base import Analysis, Tables
lazy from wuglab.analyses.agreement import computation, findings, section
lazy from wuglab.analyses.results import Results
lazy from wuglab.analysis.observations import Observations
lazy from wuglab.analysis.phrases import FindingSentence
lazy from wuglab.definition.study import Study
lazy from wuglab.report.page import SectionPart


class AgreementAnalysis(Analysis):
    """The accuracy section presents `differences`, and the production analysis adds to `correlations`."""

    differences: list[Difference] = Field(default_factory=list)
    correlations: list[Correlation] = Field(default_factory=list)

    section_title: ClassVar[str] = "Agreement"
    section_order: ClassVar[int] = 80
    finding_topic: ClassVar[str | None] = "agreement"
    finding_order: ClassVar[int] = 60

    @staticmethod
    def compute_tables(study: Study, observations: Observations) -> Tables:
        return {
            "differences": computation.compute_accuracy_differences(observations),
            "correlations": computation.compute_agreement(observations),
        }

    @staticmethod
    def generate_findings(results: Results) -> Iterable[FindingSentence]:
        return findings.describe_agreement(results)

    @staticmethod
    def build_section(results: Results) -> Iterable[SectionPart]:
        yield from section.build_agreement_plots(results)
        yield from section.build_agreement_tables(results)

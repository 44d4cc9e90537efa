"""Production shares of nonce words: models against human responses, and against each other."""

from collections.abc import Iterable
from typing import ClassVar

from pydantic import Field

from wuglab.analyses.base import Analysis, Tables
from wuglab.analyses.production.records import Production
lazy from wuglab.analyses.production import computation, findings, section
lazy from wuglab.analyses.results import Results
lazy from wuglab.analysis.observations import Observations
lazy from wuglab.analysis.phrases import FindingSentence
lazy from wuglab.definition.study import Study
lazy from wuglab.report.page import SectionPart


class ProductionAnalysis(Analysis):
    production: list[Production] = Field(default_factory=list)

    section_title: ClassVar[str] = "Nonce words"
    section_order: ClassVar[int] = 40
    finding_topic: ClassVar[str | None] = "people"
    finding_order: ClassVar[int] = 40

    @staticmethod
    def compute_tables(study: Study, observations: Observations) -> Tables:
        shares, correlations = computation.compute_production(observations)
        return {"production": shares, "correlations": correlations}

    @staticmethod
    def generate_findings(results: Results) -> Iterable[FindingSentence]:
        return findings.describe_human_comparison(results)

    @staticmethod
    def build_section(results: Results) -> Iterable[SectionPart]:
        yield from section.build_production_plots(results)
        yield from section.build_production_tables(results)

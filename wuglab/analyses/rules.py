"""The rules that rule learners learnt."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, ClassVar

from pydantic import Field

from wuglab.analyses.base import Analysis, Tables
from wuglab.analysis.records import ArchitectureRecord, OptionalFloat
from wuglab.architectures import get_architecture, is_rule_based
lazy from wuglab.analyses.results import Results
lazy from wuglab.analysis.number_format import format_count_value, format_three_decimals
lazy from wuglab.analysis.observations import Observations
lazy from wuglab.definition.study import Study
lazy from wuglab.report.cells import Column
lazy from wuglab.report.columns import FEATURES_COLUMN, LANGUAGE_COLUMN
lazy from wuglab.report.page import SectionPart
lazy from wuglab.report.table import ReportTable
lazy from wuglab.score.runs import select_largest_rules

MAX_LISTED_RULES = 30
RULE_CONFIDENCE_NOTE = "A rule's confidence is not a probability: compare it only within its learner."
ORDERED_RULES_NOTE = (
    " A word takes the first rule that fits it; without a rule, hits are those of the commonest change."
)


class LearntRule(ArchitectureRecord):
    split: int
    features: str
    change: str | None
    """Null where no rule is productive."""
    context: str
    words: int
    """How many training words it is the deciding rule for."""
    hits: int
    scope: int
    rule_confidence: OptionalFloat
    """Not a probability, and comparable only within its learner."""
    runs: int
    """How many runs list the same rule."""


class RulesAnalysis(Analysis):
    rules: list[LearntRule] = Field(default_factory=list)

    section_title: ClassVar[str] = "Rules"
    section_order: ClassVar[int] = 60

    @staticmethod
    def compute_tables(study: Study, observations: Observations) -> Tables:
        return {"rules": _iter_learnt_rules(observations)}

    @staticmethod
    def build_section(results: Results) -> Iterable[SectionPart]:
        return _build_rule_tables(results)


def _iter_learnt_rules(observations: Observations) -> Iterator[LearntRule]:
    """Yield the rules of each learner's first run only, since a rule depends on the others in its grammar."""
    for architecture in observations.rule_learners:
        runs = observations.list_runs(architecture)
        rules_by_run = [run.summary["rules"] for run in runs]
        run_counts = Counter(key for rules in rules_by_run for key in set(map(_get_rule_key, rules)))
        for rule in select_largest_rules(rules_by_run[0], MAX_LISTED_RULES):
            yield LearntRule(
                language=observations.language_name,
                architecture=architecture,
                split=runs[0].key.split,
                features=rule["features"],
                change=rule["change"] or None,
                context=rule["context"],
                words=rule["words"],
                hits=rule["hits"],
                scope=rule["scope"],
                rule_confidence=rule["confidence"],
                runs=run_counts[_get_rule_key(rule)],
            )


def _get_rule_key(rule: Mapping[str, Any]) -> tuple[str, str, str]:
    return rule["features"], rule["change"], rule["context"]


def _build_rule_tables(results: Results) -> Iterator[ReportTable]:
    learners = {
        recipe.architecture: recipe.learner for recipe in results.recipes if is_rule_based(recipe.learner)
    }
    for number, (architecture, learner) in enumerate(learners.items(), start=1):
        rows = [
            {key: value for key, value in vars(rule).items() if value != ""}
            | {"change": rule.change or "(no productive rule)"}
            for rule in results.rules
            if rule.architecture == architecture
        ]
        traits = get_architecture(learner)
        order_note = ORDERED_RULES_NOTE * traits.has_ordered_rules
        yield ReportTable(
            name=f"rules-{number}",
            title=f"Rules learnt by {architecture}",
            note="The rules that decide the most training words in one split; the model's export has more."
            f"{order_note} In a context, _ is the place of the change and # the edge of the word. Scope is how "
            "many training words the rule could apply to, hits how many of those it gets right, and runs "
            f"how many runs list the same rule. Confidence is {traits.confidence_description}. "
            + RULE_CONFIDENCE_NOTE,
            columns=[
                LANGUAGE_COLUMN,
                Column("split", "Split", format_count_value),
                FEATURES_COLUMN,
                Column("change", "Change"),
                Column("context", "Context"),
                *(Column(key, key.capitalize(), format_count_value) for key in ("words", "hits", "scope")),
                Column("rule_confidence", "Rule confidence", format_three_decimals),
                Column("runs", "Runs", format_count_value),
            ],
            rows=rows,
            key_column_count=3,
            collapsed=len(results.designs) > 1,
        )

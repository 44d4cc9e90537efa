"""The declaration of inflection classes in a dataset or a study. All strings are literals, not patterns.

The docstrings of the models and their fields are descriptions in the JSON Schema, written for users.
"""

import unicodedata
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, model_validator

from wuglab.definition.strict_model import StrictModel
from wuglab.errors import format_unknown_name
from wuglab.probes.keys import wrap_in_list

OTHER_CLASS = "other"
"""The class of a form that matches no rule."""

MAX_CASES = 2000
"""Limit on the combinations of dropped ending, stem variant and clitic variant; bounds the work per word."""


def _normalise_to_nfc(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _validate_label(label: str) -> str:
    if label.startswith(("=", "+", "-", "@")):
        raise ValueError(f"{label!r} would be a formula in a spreadsheet; begin a name with a letter")
    return label


def _count_max_variants(changes: dict[str, tuple[str, ...]]) -> int:
    return max([1, *map(len, changes.values())])


def _sort_by_key(mapping: dict[str, Any]) -> dict[str, Any]:
    # A dataset's id covers its scheme, and JSON stores do not keep the order of keys.
    return dict(sorted(mapping.items()))


Text = Annotated[str, StringConstraints(max_length=60), AfterValidator(_normalise_to_nfc)]
NonBlankText = Annotated[
    str, StringConstraints(max_length=60, pattern=r"\S"), AfterValidator(_normalise_to_nfc)
]
Label = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=60),
    AfterValidator(_validate_label),
]
TextList = Annotated[
    tuple[Text, ...],
    Field(max_length=64),
    BeforeValidator(wrap_in_list, json_schema_input_type=str | list[str]),
]
Changes = Annotated[dict[NonBlankText, TextList], Field(max_length=64), AfterValidator(_sort_by_key)]


class Alternation(StrictModel):
    """A change inside the stem. It falls on the stem's last stretch that `changes` or `blocked_by` lists."""

    changes: Changes
    """What each stretch can become."""
    blocked_by: TextList = ()
    """Stretches that do not change, and shield everything before them."""


class Rule(StrictModel):
    """One way to make a form of a class: drop an ending, perhaps change the stem, and add affixes."""

    name: Label
    """The class. Several rules can share one."""
    drop: TextList = ("",)
    """The lemma's ending, or a list to choose from. What is left is the stem."""
    add: TextList = ("",)
    """The form's ending, or a list to choose from."""
    prefix: Text = ""
    """What the form has before the stem."""
    after: TextList = ()
    """The rule holds only for stems that end in one of these."""
    not_after: TextList = ()
    """The rule holds for no stem that ends in one of these."""
    may_change: Label | None = None
    """An alternation that the stem may show, which is then noted beside the class."""
    must_change: Label | None = None
    """An alternation that the stem must show."""

    @model_validator(mode="after")
    def _validate_rule(self) -> Self:
        if self.name == OTHER_CLASS:
            raise ValueError(f"{OTHER_CLASS!r} is kept for forms that no rule gives; choose another name")
        if not self.drop or not self.add:
            raise ValueError('an empty list of endings matches nothing; write "" for no ending')
        if self.may_change and self.must_change:
            raise ValueError("give may_change or must_change, not both")
        return self


class Scheme(StrictModel):
    """The inflection classes of a language."""

    rules: Annotated[tuple[Rule, ...], Field(max_length=300)] = ()
    """The first that gives the form decides. With none, classes come from the edit between lemma and form."""
    regular: Annotated[tuple[Label, ...], Field(max_length=64), BeforeValidator(wrap_in_list)] = ()
    """The classes that count as regular. The other declared classes then count as irregular."""
    alternations: Annotated[dict[Label, Alternation], Field(max_length=32), AfterValidator(_sort_by_key)] = {}  # noqa: RUF012
    """Changes inside the stem, by the name that rules give them."""
    clitics: Changes = {}  # noqa: RUF012
    """What follows the ending in a lemma, such as a reflexive marker, and what it becomes in the form."""
    stress: Annotated[tuple[NonBlankText, ...], Field(max_length=16), BeforeValidator(wrap_in_list)] = ()
    """Stress marks. Classes disregard them, and accuracy is given with and without them."""
    ignore_case: bool = False
    """Whether classes disregard letter case."""

    @property
    def class_names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(rule.name for rule in self.rules))

    @model_validator(mode="after")
    def _validate_name_references(self) -> Self:
        for name in self.regular:
            if name not in self.class_names:
                raise ValueError(f"regular: {format_unknown_name('class', name, self.class_names)}")
        for index, rule in enumerate(self.rules):
            alternation = rule.may_change or rule.must_change
            if alternation and alternation not in self.alternations:
                raise ValueError(
                    f"rules.{index}: {format_unknown_name('alternation', alternation, self.alternations)}"
                )
        return self

    @model_validator(mode="after")
    def _validate_case_count(self) -> Self:
        variant_counts = {
            name: 1 + _count_max_variants(alternation.changes)
            for name, alternation in self.alternations.items()
        }
        stem_count = sum(
            len(rule.drop) * variant_counts.get(rule.may_change or rule.must_change or "", 1)
            for rule in self.rules
        )
        if (case_count := stem_count * _count_max_variants(self.clitics)) > MAX_CASES:
            raise ValueError(
                f"the rules' endings, changes and clitics make {case_count} cases; at most {MAX_CASES}"
            )
        return self

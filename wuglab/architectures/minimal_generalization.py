"""The minimal generalization learner of Albright & Hayes."""

from wuglab.architectures.options import OptionSpec
from wuglab.architectures.symbolic import SymbolicArchitecture

_OPTION_SPECS = {
    "confidence": OptionSpec(default=0.75, minimum=0.5, maximum=0.99),
    "impugnment": OptionSpec(default=True),
    "phonology": OptionSpec(default="auto", choices=("auto", "ipa", "none")),
}


class MinimalGeneralizationArchitecture(SymbolicArchitecture):
    name = "minimal-generalization"
    version = 1
    description = "Albright & Hayes's rules, generalised over shared context; the most confident one applies"
    citation = (
        "Albright, A., & Hayes, B. (2003). Rules vs. analogy in English past tenses: A "
        "computational/experimental study. Cognition 90(2), 119–161."
    )
    confidence_description = "the lower confidence limit of the rule's reliability"
    option_specs = _OPTION_SPECS
    abstains = True

"""The recursive application of Yang's Tolerance Principle."""

from wuglab.architectures.options import OptionSpec
from wuglab.architectures.symbolic import SymbolicArchitecture

_OPTION_SPECS = {"chance": OptionSpec(default=0.05, minimum=1e-6)}


class ToleranceArchitecture(SymbolicArchitecture):
    name = "tolerance"
    version = 1
    description = "Yang's Tolerance Principle, applied recursively; it abstains where no rule is productive"
    citation = (
        "Belth, Payne, Beser, Kodner & Yang (2021). The Greedy and Recursive Search for Morphological "
        "Productivity. CogSci."
    )
    confidence_description = (
        "the share of the rule's training words that follow it, and 1 for a listed exception"
    )
    option_specs = _OPTION_SPECS
    abstains = True
    signals_gaps = True
    has_ordered_rules = True

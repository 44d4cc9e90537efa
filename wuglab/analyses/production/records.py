"""The records of the production analysis. Its correlations are the agreement analysis's `Correlation`."""

from wuglab.analysis.records import LanguageRecord, OptionalFloat


class Production(LanguageRecord):
    """A class's production share, for one word (`column` is `lemma`), a group of words, or `all`."""

    set: str
    architecture: str | None
    """Null for people."""
    column: str
    value: str
    class_name: str
    top: float
    """The share of runs whose best form has the class; for people, of their answers."""
    top_low: OptionalFloat = None
    top_high: OptionalFloat = None
    mass: OptionalFloat = None
    mass_low: OptionalFloat = None
    mass_high: OptionalFloat = None
    rating: OptionalFloat = None

    def matches_architecture(self, architecture: str) -> bool:
        return self.architecture in (None, architecture)

"""Inflection classes: declared as data, and applied equally to gold forms, predictions and human responses."""

from wuglab.dataset.classes.classifier import Classification, Classifier
from wuglab.dataset.classes.summary import ClassShare, summarise_classes

__all__ = ["ClassShare", "Classification", "Classifier", "summarise_classes"]

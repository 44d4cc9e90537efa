"""Splits, matched controls and the items of a run."""

"""Scoring of a run's hypotheses and of outside models' predictions."""

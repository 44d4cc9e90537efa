"""The minimal generalization learner of Albright & Hayes (2002, 2003)."""

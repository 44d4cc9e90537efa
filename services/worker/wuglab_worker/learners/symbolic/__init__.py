"""Code shared by the rule learners, which are deterministic and need only NumPy."""

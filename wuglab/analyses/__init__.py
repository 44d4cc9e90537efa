"""The analyses of a study: one module or package each, with the base class in `base` and the list in `registry`."""

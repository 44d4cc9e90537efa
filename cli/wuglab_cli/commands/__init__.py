"""The commands. Heavy modules are imported lazily, so that start-up is fast. Docstrings are the help text."""

"""Parsers of the table file formats. `wuglab.dataset.tables` is the entry point."""

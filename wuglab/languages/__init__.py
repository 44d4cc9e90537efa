"""Built-in languages: one directory per language, with its bundled datasets, downloads and readers."""

"""Datasets: tables, symbols, file formats, inflection classes, downloads and diagnostics."""

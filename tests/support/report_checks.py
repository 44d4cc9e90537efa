"""Parsing of the report's HTML, and compilation of its LaTeX."""

import os
import shutil
import subprocess
from html.parser import HTMLParser

import pytest


class ParsedPage(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html.decode())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def compile_latex(tables, output_directory):
    """Assert that XeLaTeX compiles `tables`. Without XeLaTeX, fail if `CI` is set and otherwise skip."""
    if not shutil.which("xelatex"):
        message = "xelatex is not on PATH; install the Debian package texlive-xetex"
        if os.environ.get("CI"):
            pytest.fail(message)
        pytest.skip(message)
    assert tables
    preamble = rb"\documentclass{article}\usepackage{booktabs,graphicx,longtable}\begin{document}"
    (output_directory / "all.tex").write_bytes(
        b"\n\\clearpage\n".join([preamble, *tables, rb"\end{document}"])
    )
    command = ["xelatex", "-no-pdf", "-halt-on-error", "-interaction=nonstopmode", "all.tex"]
    process = subprocess.run(command, cwd=output_directory, capture_output=True, text=True, errors="replace")
    assert process.returncode == 0, process.stdout[-2000:]

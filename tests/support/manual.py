"""Extracting code blocks from the manual."""

import re

from tests.support.cluster import REPOSITORY_ROOT

MANUAL_PAGES = {
    path.name: path for path in sorted([*REPOSITORY_ROOT.glob("*.md"), *REPOSITORY_ROOT.glob("docs/*.md")])
}


def list_code_blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", MANUAL_PAGES[page].read_text(), re.DOTALL)


def find_code_block(page, language, containing=""):
    """Return the first `language` block of `page` that has the substring `containing`."""
    return next(block for block in list_code_blocks(page, language) if containing in block)

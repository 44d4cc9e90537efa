"""Stored and documented names and values change only together with a changelog entry."""

import pytest

from tests.golden.snapshots import GOLDEN_DIRECTORY, ROOT, SNAPSHOTS, compute_golden_digest


@pytest.mark.parametrize("name", SNAPSHOTS)
def test_snapshot_equals_golden_file(name):
    assert list(SNAPSHOTS[name]()) == (GOLDEN_DIRECTORY / f"{name}.txt").read_text().splitlines()


def test_latest_changelog_entry_has_the_digest_of_the_golden_files():
    latest_entry = (ROOT / "CHANGELOG.md").read_text().split("\n## ")[1]
    assert f"<!-- golden: {compute_golden_digest()} -->" in latest_entry

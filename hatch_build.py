"""Hatchling build hook that adds OpenNMT-py's `onmt` package and licence to the wheel.

OpenNMT-py 3.0.4 cannot be a dependency: it requires pyonmttok and ctranslate2<4, which have no build for
Python 3.13 or later, and pip cannot omit a dependency's requirements.
"""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

OPENNMT_VERSION = "3.0.4"
OPENNMT_SHA256 = "766b286ea67bfb3f9d5425c7c5b83cc72956e6161731fde0d9cf68209af12421"


class OpenNmtBuildHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._temporary_directory = tempfile.TemporaryDirectory()
        directory = Path(self._temporary_directory.name)
        requirements = directory / "requirements.txt"
        requirements.write_text(f"OpenNMT-py=={OPENNMT_VERSION} --hash=sha256:{OPENNMT_SHA256}\n")
        command = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-compile"]
        subprocess.run([*command, "--require-hashes", "-r", requirements, "--target", directory], check=True)
        licence = directory / f"OpenNMT_py-{OPENNMT_VERSION}.dist-info" / "LICENSE.md"
        build_data["force_include"] |= {str(directory / "onmt"): "onmt", str(licence): "onmt/LICENSE.md"}

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._temporary_directory.cleanup()

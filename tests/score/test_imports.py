import subprocess
import sys

API_MODULES = ["wuglab.analyses.results", "wuglab.score.outside.matching", "wuglab.split.human_responses"]


def test_modules_that_the_api_uses_import_neither_scipy_nor_matplotlib():
    script = f"import sys, {', '.join(API_MODULES)}; print(*sys.modules)"
    process = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    loaded_modules = set(process.stdout.split())
    assert loaded_modules >= set(API_MODULES)
    assert not loaded_modules & {"scipy", "matplotlib"}
